"""The speed of the imbalance study's parts, and of the default search, beside the usual Python stack."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from program import BIN, sidelight
from table import record

PARTS = ["smote", "losses", "paper-run"]
PAPER_RUN = """file = "ascad.ets"
attack-traces = 10_000
byte = 2
leakage = "sbox-hw"
network = "ascad"
epochs = 100
learning-rate = 5e-3
weight-decay = 0
average = false
max-traces = 500
"""


def time_smote(folder: Path) -> None:
    from imblearn.over_sampling import SMOTE
    from sklearn.neighbors import NearestNeighbors

    for count, samples in (45_000, 700), (22_500, 3500), (13_500, 50), (675, 625):
        random = np.random.default_rng(0)
        traces, labels = (
            random.standard_normal((count, samples), np.float32),
            random.binomial(8, 0.5, count).astype("u1"),
        )
        # imbalanced-learn refuses a class of five or fewer.
        labels[np.bincount(labels)[labels] <= 5] = 4
        np.save(folder / "traces.npy", traces)
        np.save(folder / "labels.npy", labels)
        files = (folder / "traces.npy", folder / "labels.npy", len(os.sched_getaffinity(0)), folder / "pairs.txt")
        ours, theirs = float("inf"), float("inf")
        for _ in range(3):
            ours = min(ours, float(subprocess.check_output([BIN / "smote-bench", *map(str, files)])))
            start = time.perf_counter()
            balanced, _ = SMOTE(k_neighbors=5).fit_resample(traces, labels)
            theirs = min(theirs, time.perf_counter() - start)
        pairs = np.loadtxt(folder / "pairs.txt", int)
        members, checked = np.flatnonzero(labels == 2), pairs[labels[pairs[:, 0]] == 2]
        nearest = members[NearestNeighbors(n_neighbors=6).fit(traces[members]).kneighbors(traces[checked[:, 0]])[1]]
        if count + len(pairs) != len(balanced) or (nearest[:, 1:] == checked[:, 1:]).any(1).mean() < 0.999:
            raise RuntimeError("the two make different traces")
        record("SMOTE", f"{count:,} by {samples:,} float32", ours, "imbalanced-learn", theirs)


def time_losses(folder: Path) -> None:
    losses = ["cer", "cer-shuffled", "ranking"]
    traces = folder / "losses.ets"
    for network, leakage, samples, epochs in (
        ("ascad", "sbox-hw", 700, 400),
        ("ascad", "sbox-id", 700, 200),
    ):
        sidelight("simulate", "aes", "--byte", 2, "--traces", 10_000, "--samples", samples, "--out", traces)
        command = (
            "profile",
            traces,
            "--byte",
            2,
            "--network",
            network,
            "--leakage",
            leakage,
            "--out",
            folder / "model.h5",
        )
        rounds = [
            [
                [sidelight(*command, "--loss", loss, "--epochs", count).seconds for count in (1, epochs + 1)]
                for loss in ("cross-entropy", *losses)
            ]
            for _ in range(5)
        ]
        plain, others = np.split(np.diff(np.min(rounds, 0))[:, 0], [1])
        for loss, other in zip(losses, others / epochs / 180, strict=True):
            record(
                f"A step with `{loss}`", f"`{network}`, `{leakage}`", other, "Cross entropy", plain[0] / epochs / 180
            )


def time_paper_run(folder: Path) -> None:
    traces = folder / "ascad.ets"
    sidelight("simulate", "aes", "--preset", "ascad", "--out", traces)
    (folder / "paper.toml").write_text(PAPER_RUN)
    search = ("evaluate", traces, "--byte", 2, "--attack-traces", 10_000, "--out", folder / "result.json")

    def ours(attempt: int) -> tuple[float, float]:
        return sidelight(
            "study", "run", folder / "paper.toml", "--out", folder / f"paper-{attempt}"
        ).seconds, sidelight(*search).seconds

    before = ours(0)
    peer = json.loads(
        subprocess.check_output(
            [sys.executable, Path(__file__).with_name("paper_run.py"), traces], stderr=subprocess.DEVNULL
        )
    )
    study, default = np.min([before, ours(1), ours(2)], 0)
    row = json.loads((folder / "paper-0" / "report.json").read_text())["experiments"][0]["rows"][0]
    best = max(rates[-1] for rates in row["success_by_epoch"])
    # They start from different weights, so each need only learn the leak.
    if min(best, peer["best_success"]) < 0.3:
        raise RuntimeError(f"one did not learn: their best success rates are {best} and {peer['best_success']}")
    record("The paper's run", "The `ascad` preset", study, "Keras and NumPy", peer["training"] + peer["scoring"])
    record("The default search", "The `ascad` preset", default, "Keras's training alone", peer["training"])


def run(folder: Path, parts: list[str]) -> None:
    for part, measure in zip(PARTS, (time_smote, time_losses, time_paper_run), strict=True):
        if part in parts:
            measure(folder)
