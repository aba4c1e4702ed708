"""A training step in float32: the whole `sidelight profile` command against each peer's steady state."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from program import sidelight
from table import record

PEERS = {"Keras": ("keras", "keras-xla"), "PyTorch": ("torch", "torch-compile"), "JAX": ("jax", "jax-scan")}


@dataclass(frozen=True)
class Case:
    name: str
    samples: int
    steps: int  # in an epoch
    epochs: int
    peer_steps: int
    layers: str = ""  # unless the name is a preset's
    batch: int = 50
    leakage: str = "sbox-hw"


# Lengths leave nothing over in a pool, so that every framework computes the same.
CASES = [
    Case("ascad", 700, 900, 100, 900),
    Case("aes-rd", 3500, 450, 10, 30),
    Case("mlp", 700, 900, 10, 300),
    Case("vgg", 704, 90, 1, 3),
    # Shapes for which no kernel was tuned.
    Case("ascad-desync50", 800, 180, 10, 30),
    Case("long", 20_002, 90, 100, 90, layers="ascad"),
    Case("wide", 1111, 90, 10, 90, layers="dense(1000) relu dense(333) relu"),
    Case("thin", 700, 450, 10, 90, layers="conv(4,1) selu batchnorm avgpool(2) dense(10) selu dense(10) selu"),
    Case("two-block", 996, 180, 10, 45, layers="conv(8,11) relu avgpool(2) conv(8,11) relu avgpool(2) dense(64) relu"),
    Case("identity", 1238, 900, 20, 300, layers="ascad", batch=37, leakage="sbox-id"),
    Case("large-batch", 2114, 45, 10, 20, "conv(6,13) selu avgpool(7) dense(90) relu", 384, "sbox-id"),
]


def peer_seconds(peer: str, model: Path, traces: Path, steps: int) -> float:
    command = [sys.executable, str(Path(__file__).with_name("peer.py")), peer, str(model), str(traces), str(steps)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{peer} failed:\n{done.stderr}")
    return float(done.stdout)


def run(folder: Path, networks: list[str]) -> None:
    traces, model = folder / "training.ets", folder / "training.h5"
    for case in (case for case in CASES if case.name in networks):
        count = case.steps * case.batch * 10 // 9  # a tenth is for validation
        sidelight("simulate", "aes", "--byte", 2, "--traces", count, "--samples", case.samples, "--out", traces)
        command = (
            "profile",
            traces,
            "--byte",
            2,
            "--leakage",
            case.leakage,
            "--batch-size",
            case.batch,
            "--network",
            case.layers or case.name,
            "--epochs",
            case.epochs,
            "--out",
            model,
        )
        ours, theirs = float("inf"), {}
        # Taking turns spreads a noisy spell over both sides, and gives each the best of three.
        for name, variants in PEERS.items():
            ours = min(ours, sidelight(*command).seconds / (case.steps * case.epochs))
            theirs[name] = min(peer_seconds(peer, model, traces, case.peer_steps) for peer in variants)
        given = f"{case.batch} by {case.samples:,}, `{case.leakage}`"
        record(f"A training step, `{case.name}`", given, ours, *min(theirs.items(), key=lambda peer: peer[1]))
