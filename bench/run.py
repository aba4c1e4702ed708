"""Times Sidelight beside its peers, and rewrites the table in docs/benchmarks.md. Other parts print their tables."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import guard_speed
import guarding
import imbalance
import package
import ranking
import results
import training
import trial
import watching
from program import BIN

CALLS = ["classical", "handling", "models"]


def main() -> None:
    networks = [case.name for case in training.CASES]
    speeds = [*CALLS, *networks, "ranking", *imbalance.PARTS, *guard_speed.PARTS, *package.PARTS]
    everything = [*speeds, "memory", "scale", *results.PARTS, *guarding.PARTS, *watching.PARTS]
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"any of {', '.join(everything)}; by default those before memory"
    )
    parser.add_argument(
        "--keep",
        type=Path,
        default=BIN.parent / "guarding",
        help="where the guard- and watch- parts keep 25 GB, and carry on from; delete it to start afresh",
    )
    arguments = parser.parse_args()
    parts = arguments.parts or speeds
    if unknown := set(parts) - set(everything):
        parser.error(f"unknown parts: {', '.join(unknown)}")

    # These would hold the peers to older kernels.
    for name in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE":
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory(dir=BIN.parent) as folder:
        # In a process without the peers, because a child's peak memory is never less than its parent's.
        for part in sorted({"memory", "scale"} & set(parts)):
            subprocess.run([sys.executable, Path(__file__).with_name(f"{part}.py"), folder], check=True)
        for part in sorted(set(CALLS) & set(parts)):
            trial.run(part, Path(folder))
        if "ranking" in parts:
            ranking.run(Path(folder))
        results.run(Path(folder), parts)
        imbalance.run(Path(folder), parts)
        if set(parts) & set(networks):
            training.run(Path(folder), parts)
        guard_speed.run(Path(folder), parts)
        package.run(Path(folder), parts)
    if set(parts) & set(guarding.PARTS):
        guarding.run(arguments.keep, parts)
    if set(parts) & set(watching.PARTS):
        watching.run(arguments.keep, parts)


if __name__ == "__main__":
    main()
