"""Speed in the second job: the paper's network beside its peers, the default detector, the simulator and the demo."""

import json
import subprocess
from pathlib import Path

from program import BIN, duration, print_row, sidelight
from training import PEERS, peer_seconds
from workload import DETECTOR_BATCH

PARTS = ["bigru", "bigru-small", "detector", "simulator"]

# Layers, units and steps. Nothing was tuned for the second.
BIGRUS = {"bigru": (5, 128, 128), "bigru-small": (2, 50, 333)}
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
    whole, classifying, theirs = float("inf"), float("inf"), []
    # Taking turns spreads a noisy spell over both sides, and gives each the best of three.
    for variants in PEERS.values():
        whole = min(
            whole,
            sidelight(
                "guard", "train", traces, *network, "--batch-size", DETECTOR_BATCH, "--epochs", epochs, "--out", model
            ).seconds,
        )
        classifying = min(classifying, seconds_to_classify(model, traces))
        # torch.compile passes over a GRU, and one loop around JAX's steps slows its convolutions.
        theirs.append(
            min(peer_seconds(peer, model, traces, 3) for peer in variants if peer not in ("torch-compile", "jax-scan"))
        )
    trained_on = json.loads(model.with_suffix(".json").read_text())["model"]["training_traces"]
    ours, alone = whole / (epochs * trained_on / DETECTOR_BATCH), peer_seconds("torch", model, traces, 0)
    name = f"N = {layers}, D = {units}, {steps} steps"
    print_row(f"{name}: a training step", *map(duration, [ours, *theirs]), f"{min(theirs) / ours:.2f}")
    print_row(f"{name}: one trace", duration(classifying), "", duration(alone), "", f"{alone / classifying:.2f}")


def detector(folder: Path) -> None:
    print_row("Readings", "Simulating 9,000 queries", "Training", "Peak memory", "One trace", "Model", heading=True)
    traces, model = folder / "victim.ets", folder / "victim.h5"
    for network, clocks in ("dense(20) relu", 5000), (VICTIMS[1], 150_000):
        simulating = sidelight("simulate", "accelerator", "--network", network, "--clocks", clocks, "--out", traces)
        training = sidelight("guard", "train", traces, "--out", model)
        print_row(
            f"{clocks:,}",
            duration(simulating.seconds),
            duration(training.seconds),
            f"{training.peak_megabytes:.0f} MB",
            duration(seconds_to_classify(model, traces)),
            f"{model.stat().st_size / 1e6:.0f} MB",
        )
    print(f"\nThe demo takes {duration(sidelight('demo', '--out', folder / 'demo').seconds)}.")


def simulator() -> None:
    print_row("Victim", "Clocks", "One trace", "Million clocks a second", heading=True)
    for network in VICTIMS:
        clocks, seconds = subprocess.check_output([BIN / "capture-bench", network]).split()
        print_row(
            f"`{network}`", f"{int(clocks):,}", duration(float(seconds)), f"{int(clocks) / float(seconds) / 1e6:.0f}"
        )


def run(folder: Path, parts: list[str]) -> None:
    if set(parts) & set(BIGRUS):
        print_row("`uniguard`", "Sidelight", *PEERS, "Ratio to the fastest", heading=True)
    for sizes in (sizes for part, sizes in BIGRUS.items() if part in parts):
        bigru(folder, *sizes)
    if "detector" in parts:
        detector(folder)
    if "simulator" in parts:
        simulator()
