"""A training step at batch 50 in float32: the whole `sidelight profile` command against each peer's steady state."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from program import duration, print_row, sidelight

PEERS = {"Keras": ("keras", "keras-xla"), "PyTorch": ("torch", "torch-compile"), "JAX": ("jax", "jax-scan")}
# A peer that has not finished by then is far from the fastest.
PEER_TIMEOUT = 240


@dataclass(frozen=True)
class Case:
    network: str
    samples: int
    steps: int  # in an epoch
    epochs: int
    peer_steps: int
    goal: float


CASES = [
    Case("ascad", 700, 900, 100, 900, 8),
    Case("aes-rd", 3500, 450, 10, 30, 7),
    Case("mlp", 700, 900, 10, 300, 2),
    # 704 samples halve five times with none left over, so that every framework pools alike.
    Case("vgg", 704, 90, 1, 3, 1.2),
]


def peer_seconds(peer: str, model: Path, traces: Path, steps: int) -> float:
    command = [sys.executable, str(Path(__file__).with_name("peer.py")), peer, str(model), str(traces), str(steps)]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=PEER_TIMEOUT)
    except subprocess.TimeoutExpired:
        print(f"{peer} was stopped after {PEER_TIMEOUT} s", file=sys.stderr)
        return float("inf")
    if done.returncode != 0:
        raise RuntimeError(f"{peer} failed:\n{done.stderr}")
    return float(done.stdout)


def run(folder: Path, networks: list[str]) -> None:
    print_row("Network", "Sidelight", *PEERS, "Ratio to the fastest", "Goal", heading=True)
    traces, model = folder / "training.ets", folder / "training.h5"
    for case in (case for case in CASES if case.network in networks):
        count = case.steps * 500 // 9  # a tenth is for validation
        sidelight("simulate", "aes", "--byte", 2, "--traces", count, "--samples", case.samples, "--out", traces)
        command = ("profile", traces, "--byte", 2, "--network", case.network, "--epochs", case.epochs, "--out", model)
        ours, theirs = float("inf"), []
        # Taking turns spreads a noisy spell over both sides, and gives each the best of three.
        for variants in PEERS.values():
            ours = min(ours, sidelight(*command).seconds / (case.steps * case.epochs))
            theirs.append(min(peer_seconds(peer, model, traces, case.peer_steps) for peer in variants))
        print_row(f"`{case.network}`", *map(duration, [ours, *theirs]), f"{min(theirs) / ours:.1f}", case.goal)
