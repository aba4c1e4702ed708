"""Times Sidelight beside its peers, and prints the tables of docs/benchmarks.md."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import classical
import guard_speed
import guarding
import imbalance
import ranking
import results
import training
import watching
from program import BIN


def main() -> None:
    networks = [case.name for case in training.CASES]
    everything = [
        "memory",
        "scale",
        "ranking",
        *classical.PARTS,
        *results.PARTS,
        *imbalance.PARTS,
        *networks,
        *guard_speed.PARTS,
        *guarding.PARTS,
        *watching.PARTS,
    ]
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(everything)}; all by default")
    parser.add_argument(
        "--keep",
        type=Path,
        default=BIN.parent / "guarding",
        help="where the guard- and watch- parts keep 25 GB, and carry on from; delete it to start afresh",
    )
    arguments = parser.parse_args()
    parts = arguments.parts or everything
    if unknown := set(parts) - set(everything):
        parser.error(f"unknown parts: {', '.join(unknown)}")

    # These would hold the peers to older kernels.
    for name in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE":
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory(dir=BIN.parent) as folder:
        # In a process without the peers, because a child's peak memory is never less than its parent's.
        for part in sorted({"memory", "scale"} & set(parts)):
            subprocess.run([sys.executable, Path(__file__).with_name(f"{part}.py"), folder], check=True)
        if "classical" in parts:
            classical.run(Path(folder))
        if "ranking" in parts:
            ranking.run(Path(folder))
        results.run(Path(folder), parts)
        imbalance.run(Path(folder), parts)
        if set(parts) & set(networks):
            training.run(Path(folder), parts)
        guard_speed.run(Path(folder), parts)
    if set(parts) & set(guarding.PARTS):
        guarding.run(arguments.keep, parts)
    if set(parts) & set(watching.PARTS):
        watching.run(arguments.keep, parts)


if __name__ == "__main__":
    main()
