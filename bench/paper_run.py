"""usage: paper_run.py TRACES

The ASCAD run of Ito et al. in Keras and NumPy: 100 epochs, each followed by 1,000 attacks of 500 traces.
"""

import json
import os
import sys
import time

import h5py
import numpy as np

from ranking import numpy_ranks
from workload import sbox_weights


def main() -> None:
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"
    import keras

    with h5py.File(sys.argv[1]) as file:
        traces = file["traces"][:].astype(np.float32)[..., None]
        values = file["metadata/plaintext"][:, 2] ^ file["metadata/key"][:, 2]
    traces = (traces - traces[:45_000].mean(0)) / traces[:45_000].std(0)
    # Candidates are offsets from the true key.
    labels = sbox_weights()[values[:, None] ^ np.arange(256)]
    log_prior = np.log(np.bincount(sbox_weights()) / 256, dtype=np.float32)
    keras.utils.set_random_seed(0)
    layers = keras.layers
    model = keras.Sequential(
        [
            layers.AveragePooling1D(2),
            layers.Flatten(),
            layers.Dense(10, "selu"),
            layers.Dense(10, "selu"),
            layers.Dense(9),
        ]
    )
    model.compile(
        keras.optimizers.Adam(5e-3),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        jit_compile=True,
        steps_per_execution=100,
    )
    seconds, successes = [], []

    def attack(_epoch: int, _logs: object) -> None:
        start = time.perf_counter()
        scores = np.take_along_axis(model(traces[50_000:]).numpy() - log_prior, labels[50_000:], 1)
        successes.append(numpy_ranks(scores, 500)[2])
        seconds.append(time.perf_counter() - start)

    start = time.perf_counter()
    model.fit(
        traces[:50_000],
        labels[:50_000, 0],
        batch_size=50,
        epochs=100,
        validation_split=0.1,
        validation_batch_size=5000,
        verbose=0,
        callbacks=[keras.callbacks.LambdaCallback(on_epoch_end=attack)],
    )
    training = time.perf_counter() - start - sum(seconds)
    print(json.dumps({"training": training, "scoring": sum(seconds), "best_success": max(successes)}))


if __name__ == "__main__":
    main()
