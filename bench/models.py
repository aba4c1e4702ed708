"""Using models and detectors, on inputs that nothing was tuned to."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import program
import sidelight
from trial import Trial

NETWORKS = {
    "ascad": (60_013, 701, "sbox-hw"),
    "mlp": (20_011, 1399, "sbox-id"),
    "conv(12,9) relu avgpool(3) conv(24,5) relu maxpool(7) dense(37) relu": (5003, 2111, "sbox-id"),
}


def by_onnx_runtime(session: Any, traces: np.ndarray) -> np.ndarray:
    pieces = np.array_split(traces, -(-len(traces) // 256))
    return np.concatenate([session.run(None, {"traces": piece.astype("f4")})[0] for piece in pieces])


def predicting(folder: Path) -> Iterator[Trial]:
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    # Or its idle threads would take a core from the other side.
    settings.add_session_config_entry("session.force_spinning_stop", "1")
    for network, (count, samples, leakage) in NETWORKS.items():
        capture = sidelight.simulate_aes(traces=count, samples=samples, byte=2)
        model = sidelight.Model(byte=2, leakage=leakage, network=network, epochs=1).fit(capture[:2000])
        model.export(folder / "model.onnx")
        session = onnxruntime.InferenceSession(folder / "model.onnx", settings)
        for traces in capture.traces[:101], capture.traces:
            yield Trial(
                f"`predict_proba`, {f'`{network}`' if network.isalpha() else 'two convolutions'}",
                f"{len(traces):,} by {samples:,}, `{leakage}`",
                partial(model.predict_proba, traces),
                {"ONNX Runtime": partial(by_onnx_runtime, session, traces)},
                partial(np.allclose, atol=1e-4),
            )


def evaluating(folder: Path) -> Iterator[Trial]:
    for count, samples, byte in (1013, 397, "all"), (5003, 100_003, "all"), (500_009, 397, "3"):
        traces = folder / "evaluated.ets"
        program.sidelight("simulate", "aes", "--traces", count, "--samples", samples, "--out", traces)
        given = f"{count:,} by {samples:,}, {'16 bytes' if byte == 'all' else 'one byte'}"
        kept = ("--save-model", folder / "model.h5", "--out", folder / "report.html")
        yield Trial(
            "`sidelight evaluate`", given, partial(program.sidelight, "evaluate", traces, "--byte", byte, *kept)
        )
        yield Trial("`sidelight attack`", given, partial(program.sidelight, "attack", kept[1], traces, *kept[2:]))


def guarding(folder: Path) -> Iterator[Trial]:
    traces, detector, report = folder / "queries.ets", folder / "detector.h5", folder / "report.html"
    simulate = ("simulate", "accelerator", "--network", "conv2d(7,4) relu maxpool2d(3)", "--queries", 1845)
    for command, *arguments in (
        (" ".join(simulate[:2]), *simulate[2:], "--out", traces),
        ("guard train", traces, "--out", detector),
        ("guard test", detector, traces, "--out", report),
        ("guard explain", detector, traces, "--out", report),
        ("guard watch", detector, traces),
    ):
        yield Trial(
            f"`sidelight {command}`",
            "1,845 queries to a small victim",
            partial(program.sidelight, *str(command).split(), *arguments),
        )


def trials(folder: Path) -> Iterator[Trial]:
    for part in predicting, evaluating, guarding:
        yield from part(folder)
