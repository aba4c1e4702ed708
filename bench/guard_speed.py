"""Speed in the second job: the paper's network beside its peers, the simulator and the demo."""

import json
import subprocess
from pathlib import Path

from program import BIN, sidelight
from table import record
from training import PEERS, peer_seconds
from workload import DETECTOR_BATCH

PARTS = ["bigru", "simulator", "demo"]
VICTIMS = [
    "dense(300) relu dense(500) relu",
    "conv2d(20,5) relu maxpool2d(2) conv2d(20,3) relu maxpool2d(2) dense(100) relu",
    "conv2d(10,3) relu maxpool2d(2)",
    "conv2d(30,2) relu conv2d(10,4) relu maxpool2d(5)",
]


def seconds_to_classify(model: Path, traces: Path) -> float:
    """`guard test` takes one trace at a time."""
    report = model.with_suffix(".json")
    seconds = sidelight("guard", "test", model, traces, "--threads", 1, "--out", report).seconds
    rows = json.loads(report.read_text())["detection"]
    return seconds / int(sum(row["traces"] for row in rows if row["method"] and row["outcome"] == "all"))


def bigru(folder: Path, layers: int, units: int, steps: int) -> None:
    traces, model, epochs = folder / "bigru.ets", folder / "bigru.h5", 3
    sidelight(
        "simulate",
        "accelerator",
        "--network",
        "dense(20) relu",
        "--queries",
        1800,
        "--clocks",
        36 * steps,
        "--out",
        traces,
    )
    network = ("--network", "uniguard", "--layers", layers, "--units", units, "--steps", steps)
    whole, classifying, theirs = float("inf"), float("inf"), {}
    # Taking turns spreads a noisy spell over both sides, and gives each the best of three.
    for framework, variants in PEERS.items():
        whole = min(
            whole,
            sidelight(
                "guard", "train", traces, *network, "--batch-size", DETECTOR_BATCH, "--epochs", epochs, "--out", model
            ).seconds,
        )
        classifying = min(classifying, seconds_to_classify(model, traces))
        # torch.compile passes over a GRU, and one loop around JAX's steps slows its convolutions.
        theirs[framework] = min(
            peer_seconds(peer, model, traces, 3) for peer in variants if peer not in ("torch-compile", "jax-scan")
        )
    trained_on = json.loads(model.with_suffix(".json").read_text())["model"]["training_traces"]
    ours, alone = whole / (epochs * trained_on / DETECTOR_BATCH), peer_seconds("torch", model, traces, 0)
    name = f"N = {layers}, D = {units}, {steps} steps"
    record("A training step, `uniguard`", name, ours, *min(theirs.items(), key=lambda peer: peer[1]))
    record("Classifying a trace, `uniguard`", name, classifying, "PyTorch", alone)


def simulator() -> None:
    for network in VICTIMS:
        clocks, seconds = subprocess.check_output([BIN / "capture-bench", network]).split()
        record("Simulating an inference", f"{int(clocks):,} clocks", float(seconds), "Real time", int(clocks) / 1e7)


def run(folder: Path, parts: list[str]) -> None:
    if "bigru" in parts:
        bigru(folder, layers=5, units=128, steps=128)
    if "simulator" in parts:
        simulator()
    if "demo" in parts:
        record("`sidelight demo`", "Both jobs", sidelight("demo", "--out", folder / "demo").seconds)
