"""What the default evaluation finds on public traces and on simulated ones, beside the paper's single network."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np

from program import BIN, duration, print_row, sidelight
from workload import sbox_weights

PARTS = ["public", "countermeasures", "verdicts"]
SHARED = BIN.parents[2] / "shared"
PAPER = ("--weight-decay", 0, "--no-average", "--network")


def span(values: Sequence[float], digits: int = 0) -> str:
    low, high = (f"{value:,.{digits}f}" if value < np.inf else "none" for value in (min(values), max(values)))
    return low if low == high else f"{low} to {high}"


def evaluate(folder: Path, *arguments: object) -> dict[str, Any]:
    cost = sidelight("evaluate", *arguments, "--out", folder / "result.json")
    return {"seconds": cost.seconds, **json.loads((folder / "result.json").read_text())}


def time_of(runs: list[dict[str, Any]]) -> str:
    return duration(median(run["seconds"] for run in runs))


def traces_to_90(run: dict[str, Any]) -> float:
    return float(median(byte["traces_to_90"] or np.inf for byte in run["bytes"]))


def success_at_2000(run: dict[str, Any]) -> float:
    return float(mean(byte["success_rate"][byte["traces"].index(2000)] for byte in run["bytes"]))


def public(folder: Path) -> None:
    print_row("Measured traces", "Goal", "Default: folds 0, 1, 2, 3", "The paper's network", "Time", heading=True)
    sets = SHARED / "data" / "aes"
    lpc1313 = (sets / "lpc1313.trs", "--key", "2b7e151628aed2a6abf7158809cf4f3c", "--attack-traces", 250)
    for name, goal, options, leakage, figure in (
        ("`lpc1313.trs`, median traces to 90%", "24", lpc1313, "sbox-hw", traces_to_90),
        (
            "`dpav2.ets`, mean success at 2,000",
            "0.75",
            (sets / "dpav2.ets", "--attack-traces", 5000),
            "last-round-hd",
            success_at_2000,
        ),
    ):
        ours = [evaluate(folder, *options, "--fold", fold) for fold in range(4)]
        paper = [evaluate(folder, *options, "--fold", fold, "--leakage", leakage, *PAPER, "ascad") for fold in range(4)]
        if not all(run["leakage_found"] and run["leakage"] == leakage for run in ours):
            raise RuntimeError(f"{name}: the leak was missed")
        print_row(
            name, goal, *(", ".join(f"{figure(run):.3g}" for run in runs) for runs in (ours, paper)), time_of(ours)
        )


def countermeasures(folder: Path) -> None:
    print_row("Simulated, traces to 90%", "Sets", "Goal", "Default", "Beside", "Ratio", "Time", heading=True)
    masked = folder / "masked.h5"
    for name, shift, goal in (
        ("Masked", 0, "150, and 1.5 times the optimum"),
        ("Masked and shifted by up to 50", 50, "250"),
    ):
        runs, optimal = [], []
        for seed in range(200, 210):
            command = [sys.executable, "-B", SHARED / "reference" / "make_masked.py", masked, seed, shift]
            optimal.append(int(subprocess.check_output(list(map(str, command))).split()[-1]))
            runs.append(evaluate(folder, masked, "--byte", 2))
        ours = [traces_to_90(run) for run in runs]
        print_row(
            name,
            10,
            goal,
            span(ours),
            f"Optimal: {span(optimal)}",
            span(list(np.divide(ours, optimal)), 2),
            time_of(runs),
        )
    runs, paper = [], []
    for seed in range(200, 202):
        sidelight("simulate", "aes", "--preset", "aes-rd", "--seed", seed, "--out", folder / "delays.ets")
        options = (folder / "delays.ets", "--byte", 0, "--attack-traces", 25_000)
        runs.append(evaluate(folder, *options))
        # In two steps, which spares the network its one-key control.
        sidelight(
            "profile", *options, "--leakage", "sbox-hw", *PAPER, "aes-rd", "--epochs", 50, "--out", folder / "model.h5"
        )
        sidelight("attack", folder / "model.h5", folder / "delays.ets", "--out", folder / "result.json")
        paper.append(traces_to_90(json.loads((folder / "result.json").read_text())))
    ours = [traces_to_90(run) for run in runs]
    print_row(
        "Random delays",
        2,
        "The network's",
        span(ours),
        f"`aes-rd` network: {span(paper)}",
        span(list(np.divide(ours, paper)), 2),
        time_of(runs),
    )


def save_noise(path: Path, seed: int, count: int, samples: int, correlation: float = 0) -> None:
    """Odd seeds have a key for each trace."""
    random = np.random.default_rng(seed)
    plaintext, key = (random.integers(0, 256, (rows, 16), np.uint8) for rows in (count, count if seed % 2 else 1))
    traces = random.standard_normal((count, samples), np.float32)
    traces[:, samples // 3] += (
        sbox_weights()[plaintext[:, 5] ^ key[:, 5]] * correlation / np.sqrt(2 * (1 - correlation**2))
    )
    np.savez(path, traces=traces, plaintext=plaintext, key=key)


def verdicts(folder: Path) -> None:
    print_row("Sets", "Leakage found", "Allowed", "Time", heading=True)

    def print_runs(name: str, runs: list[dict[str, Any]], allowed: str) -> None:
        print_row(name, f"{sum(run['leakage_found'] for run in runs)} of {len(runs)}", allowed, time_of(runs))

    simulated, quick = folder / "simulated.ets", ("--draws", 1)
    for name, leak, count, sets in ("Pure noise", "none", 1000, 200), ("Text only", "text", 5000, 40):
        runs = []
        for seed in range(sets):
            keys = ["--random-keys"] if leak == "none" and seed % 2 else []
            sidelight(
                "simulate",
                "aes",
                "--leak",
                leak,
                "--noise",
                2,
                "--traces",
                count,
                "--samples",
                130,
                "--seed",
                seed,
                *keys,
                "--out",
                simulated,
            )
            runs.append(evaluate(folder, simulated, *quick))
        print_runs(f"{name}, {count:,} by 130, simulated", runs, "5%")
    print_runs(
        "`no-leak.h5`, five folds",
        [evaluate(folder, SHARED / "data" / "aes" / "no-leak.h5", "--fold", fold) for fold in range(5)],
        "5%",
    )
    noise = folder / "noise.npz"
    for count, samples in (1000, 1000), (8000, 30):
        stated = []
        for seed in 0, 1:
            save_noise(noise, seed, count, samples)
            stated.append(evaluate(folder, noise, *quick, "--effort", 0)["weakest_leak"])
        runs = []
        for seed in range(2, 42):
            save_noise(noise, seed, count, samples, stated[seed % 2])
            runs.append(evaluate(folder, noise, *quick))
        print_runs(
            f"The weakest leak stated ({span(stated, 2)}), {count:,} by {samples:,}, simulated", runs, "At least 90%"
        )


def run(folder: Path, parts: list[str]) -> None:
    for part, measure in zip(PARTS, (public, countermeasures, verdicts), strict=True):
        if part in parts and not SHARED.exists():
            print(f"\n`{part}` was skipped: ../shared is not here.")
        elif part in parts:
            measure(folder)
