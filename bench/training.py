"""A training step at batch 50 in float32: the whole `sidelight profile` command against each peer's steady state."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from program import duration, print_row, sidelight

PEERS = {"Keras": ("keras", "keras-xla"), "PyTorch": ("torch", "torch-compile"), "JAX": ("jax", "jax-scan")}


@dataclass(frozen=True)
class Case:
    name: str
    samples: int
    steps: int  # in an epoch
    epochs: int
    peer_steps: int
    goal: float = 2
    layers: str = ""  # unless the name is a preset's


# Lengths leave nothing over in a pool, so that every framework computes the same.
CASES = [
    Case("ascad", 700, 900, 100, 900, 8),
    Case("aes-rd", 3500, 450, 10, 30, 7),
    Case("mlp", 700, 900, 10, 300),
    Case("vgg", 704, 90, 1, 3, 1.2),
    # Shapes for which no kernel was tuned.
    Case("ascad-desync50", 800, 180, 10, 30),
    Case("long", 20_002, 90, 100, 90, layers="ascad"),
    Case("wide", 1111, 90, 10, 90, layers="dense(1000) relu dense(333) relu"),
    Case("thin", 700, 450, 10, 90, layers="conv(4,1) selu batchnorm avgpool(2) dense(10) selu dense(10) selu"),
    Case("two-block", 996, 180, 10, 45, layers="conv(8,11) relu avgpool(2) conv(8,11) relu avgpool(2) dense(64) relu"),
]


def peer_seconds(peer: str, model: Path, traces: Path, steps: int) -> float:
    command = [sys.executable, str(Path(__file__).with_name("peer.py")), peer, str(model), str(traces), str(steps)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{peer} failed:\n{done.stderr}")
    return float(done.stdout)


def run(folder: Path, networks: list[str]) -> None:
    print_row("Network", "Samples", "Sidelight", *PEERS, "Ratio to the fastest", "Goal", heading=True)
    traces, model = folder / "training.ets", folder / "training.h5"
    for case in (case for case in CASES if case.name in networks):
        count = case.steps * 500 // 9  # a tenth is for validation
        sidelight("simulate", "aes", "--byte", 2, "--traces", count, "--samples", case.samples, "--out", traces)
        command = (
            "profile",
            traces,
            "--byte",
            2,
            "--leakage",
            "sbox-hw",
            "--network",
            case.layers or case.name,
            "--epochs",
            case.epochs,
            "--out",
            model,
        )
        ours, theirs = float("inf"), []
        # Taking turns spreads a noisy spell over both sides, and gives each the best of three.
        for variants in PEERS.values():
            ours = min(ours, sidelight(*command).seconds / (case.steps * case.epochs))
            theirs.append(min(peer_seconds(peer, model, traces, case.peer_steps) for peer in variants))
        print_row(
            f"`{case.name}`",
            f"{case.samples:,}",
            *map(duration, [ours, *theirs]),
            f"{min(theirs) / ours:.2f}",
            case.goal,
        )
