"""What the default evaluation finds on public traces, and on masked sets from an independent simulator."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import mean, median
from typing import Any

from program import BIN, duration, print_row, sidelight

SHARED = BIN.parents[2] / "shared"
SEEDS = range(5)


def span(values: list[float], digits: int = 0) -> str:
    low, high = (f"{value:,.{digits}f}" for value in (min(values), max(values)))
    return low if low == high else f"{low} to {high}"


def evaluate(folder: Path, *arguments: object) -> dict[str, Any]:
    cost = sidelight("evaluate", *arguments, "--out", folder / "result.json")
    return {"seconds": cost.seconds, **json.loads((folder / "result.json").read_text())}


def print_runs(name: str, runs: list[dict[str, Any]], finding: str) -> None:
    leaks = f"{sum(run['leakage_found'] for run in runs)} of {len(runs)}"
    print_row(name, leaks, finding, duration(median(run["seconds"] for run in runs)))


def success_at(traces: int, curves: list[dict[str, Any]]) -> float:
    return float(mean(curve["success_rate"][curve["traces"].index(traces)] for curve in curves))


def run(folder: Path) -> None:
    if not SHARED.exists():
        print("\nThe results on public traces were skipped: ../shared is not here.")
        return
    print_row("Set", "Leakage found", "Result", "Time", heading=True)
    public = SHARED / "data" / "aes"

    options: tuple[object, ...] = ("--key", "2b7e151628aed2a6abf7158809cf4f3c", "--attack-traces", 250)
    runs = [evaluate(folder, public / "lpc1313.trs", *options, "--seed", seed) for seed in SEEDS]
    first = span([sum(byte["rank"] == 1 for byte in run["bytes"]) for run in runs])
    print_runs(
        "`lpc1313.trs`", runs, f"{first} bytes first; {span([run['traces_to_90'] for run in runs])} traces for all"
    )

    options = ("--leakage", "last-round-hd", "--attack-traces", 5000)
    runs = [evaluate(folder, public / "dpav2.ets", *options, "--seed", seed) for seed in SEEDS]
    by_key = span([success_at(2000, run["bytes"]) for run in runs], 2)
    by_label = span([success_at(2000, [byte["other_likelihood"] for byte in run["bytes"]]) for run in runs], 2)
    print_runs("`dpav2.ets`", runs, f"Mean success at 2,000 traces: {by_key}; by the label likelihood, {by_label}")

    runs = [evaluate(folder, public / "no-leak.h5", "--seed", seed) for seed in SEEDS]
    print_runs("`no-leak.h5`", runs, f"Mean rank {span([mean(byte['rank'] for byte in run['bytes']) for run in runs])}")

    masked, runs = folder / "masked.h5", []
    for seed in SEEDS:
        command = [sys.executable, "-B", str(SHARED / "reference" / "make_masked.py"), str(masked), str(100 + seed)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        runs.append(evaluate(folder, masked, "--byte", 2))
    by_label = span([run["bytes"][0]["other_likelihood"]["traces_to_90"] for run in runs])
    print_runs(
        "Masked, simulated",
        runs,
        f"{span([run['traces_to_90'] for run in runs])} traces; by the label likelihood, {by_label}",
    )

    text, runs = folder / "text.ets", []
    for seed in range(20):
        sidelight("simulate", "aes", "--leak", "text", "--noise", 2, "--seed", seed, "--out", text)
        runs.append(evaluate(folder, text))
    doubtful = span([sum(byte["finding"] == "not beyond the text" for byte in run["bytes"]) for run in runs])
    print_runs("Text only, simulated", runs, f"{doubtful} bytes stand out and fail the one-key control")
