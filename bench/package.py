"""The Python package: its calls against the library's, its import against PyTorch's, and its workers."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import sidelight
from classical import KEY, capture
from program import BIN
from table import record, seconds_for

PARTS = ["python", "cluster"]
STUDY = """simulate = "plain"
traces = 20_000
network = "mlp"
epochs = 25
scored-epochs = 2
seed = [0, 1, 2, 3, 4, 5, 6, 7]
"""


def time_calls(folder: Path) -> None:
    traces, texts = capture(53_000, 1000, "i2")
    labels = texts[:, 2] % 3
    traces[:, 500:530] += 30 * labels[:, None]
    arrays = {"first": traces[:3000], "first_texts": texts[:3000], "first_labels": labels[:3000]}
    arrays |= {"second": traces[3000:], "second_texts": texts[3000:], "second_labels": labels[3000:]}
    first, first_texts, first_labels, second, second_texts, second_labels = arrays.values()
    model = sidelight.Model(byte=2, leakage="sbox-hw").fit(first, first_texts, key=KEY)
    detector = sidelight.Detector(epochs=3).fit(first, first_labels)
    outputs = arrays["outputs"] = model.predict_proba(second)
    folder.mkdir()
    for name, array in arrays.items():
        np.save(folder / name, array)
    calls: dict[str, Callable[[], object]] = {
        "snr": lambda: sidelight.snr(second, plaintexts=second_texts, key=KEY, leakage="sbox-id"),
        "cpa": lambda: sidelight.cpa(second, plaintexts=second_texts, key=KEY),
        "ttest": lambda: sidelight.ttest(second, plaintexts=second_texts, key=KEY, target="plaintext[0] & 1"),
        "evaluate": lambda: sidelight.evaluate(first, plaintexts=first_texts, key=KEY, byte=2, leakage="sbox-hw"),
        "Model.fit": lambda: model.fit(first, first_texts, key=KEY),
        "Model.predict_log_proba": lambda: model.predict_log_proba(second),
        "Model.attack": lambda: model.attack(second, second_texts, key=KEY),
        "score": lambda: sidelight.score(outputs, plaintexts=second_texts, key=KEY, byte=2),
        "Detector.fit": lambda: detector.fit(first, first_labels),
        "Detector.predict": lambda: detector.predict(second),
        "Detector.test": lambda: detector.test(second, second_labels),
    }
    with subprocess.Popen(
        [BIN / "calls-bench", folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as library:
        assert library.stdin and library.stdout  # noqa: PT018
        for name, call in calls.items():
            pairs: list[tuple[float, float]] = []
            while (len(pairs) < 60 and np.sum(pairs) < 12) or len(pairs) < 2:
                # Each waits until the other side's threads have stopped spinning.
                time.sleep(0.02)
                print(name, file=library.stdin, flush=True)
                theirs = float(library.stdout.readline())
                time.sleep(0.02)
                pairs.append((seconds_for(call), theirs))
            ours = float(np.median([own for own, _ in pairs]))
            count = len(first if name.endswith(("fit", "evaluate")) else second)
            record(
                f"`{name}`",
                f"{count:,} by 1,000 int16",
                ours,
                "The same in C++",
                ours * np.median([b / a for a, b in pairs]),
            )


def time_import() -> None:
    def added(statement: str) -> float:
        script = f"import numpy, time; start = time.perf_counter(); {statement}; print(time.perf_counter() - start)"
        return min(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(5))

    record(
        "`from sidelight import *`",
        "After NumPy",
        added("from sidelight import *"),
        "`import torch`",
        added("import torch"),
    )


def time_workers(folder: Path) -> None:
    from distributed import Client, LocalCluster

    (folder / "study.toml").write_text(STUDY)
    seconds = [np.inf, np.inf]
    for attempt, workers in enumerate([1, 2, 2, 1]):
        with (
            LocalCluster(
                n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
            ) as cluster,
            Client(cluster) as client,
        ):
            for core, worker in zip(sorted(os.sched_getaffinity(0)), client.nthreads(), strict=False):
                client.run(os.sched_setaffinity, 0, [core], workers=[worker])
            line = [
                sys.executable,
                "-m",
                "sidelight",
                "study",
                "run",
                "study.toml",
                f"--out={attempt}.study",
                f"--scheduler={client.scheduler.address}",
            ]
            start = time.perf_counter()
            subprocess.run(line, cwd=folder, check=True, capture_output=True)
            seconds[workers - 1] = min(seconds[workers - 1], time.perf_counter() - start)
    record("`study run` on two Dask workers", "8 jobs of `mlp`", seconds[1], "One worker", seconds[0])


def run(folder: Path, parts: list[str]) -> None:
    if "python" in parts:
        time_calls(folder / "calls")
        time_import()
    if "cluster" in parts:
        time_workers(folder)
