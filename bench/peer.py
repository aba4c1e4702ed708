"""usage: peer.py PEER MODEL TRACES STEPS

Loads a model into one peer, checks that it gives Sidelight's figure, and times a training step or, with 0 steps,
the answer for one trace.
"""

import importlib
import os
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np

import workload

# A way to take one pass over the training traces, and a way to get logits.
type Peer = tuple[Callable[[], object], Callable[[workload.Floats], workload.Floats]]


def main() -> None:
    name, model, traces, steps = sys.argv[1:]
    # TensorFlow leaves oneDNN off on some processors, and its convolutions are then ten times slower.
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"
    framework, _, variant = name.partition("-")
    work = workload.load(Path(model), Path(traces), int(steps))
    peer: Peer = importlib.import_module(f"peer_{framework}").build(work, compiled=bool(variant))
    train, predict = peer

    pieces = np.array_split(work.other_traces, max(len(work.other_traces) // 100, 1))
    figure = work.figure_of(np.concatenate([predict(piece) for piece in pieces]).astype(np.float64))
    if abs(figure - work.figure) > 1e-4:
        sys.exit(f"{name} gives {figure}, and Sidelight {work.figure}")

    if int(steps) == 0:
        print(min(timeit.repeat(lambda: predict(work.other_traces[:1]), number=10, repeat=4)) / 10)
        return
    train()
    print(min(timeit.repeat(train, number=1, repeat=3)) / int(steps))


if __name__ == "__main__":
    main()
