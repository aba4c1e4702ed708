"""Peak memory of the whole `sidelight profile` command."""

import sys
from pathlib import Path

from program import duration, print_row, sidelight


def run(folder: Path) -> None:
    print_row(
        "Set, int8",
        "File",
        "Key bytes",
        "Limit on address space",
        "`--network ascad`",
        "The default search",
        heading=True,
    )
    traces, model = folder / "memory.ets", folder / "memory.h5"
    for count, samples, byte, limit in (50_000, 700, "all", None), (500_000, 700, 2, 600), (1_000_000, 5000, 2, 600):
        sidelight("simulate", "aes", "--traces", count, "--samples", samples, "--out", traces)
        command = ("profile", traces, "--byte", byte, "--epochs", 2, "--out", model)
        costs = [sidelight(*command, *options, address_space=limit) for options in (("--network", "ascad"), ())]
        print_row(
            f"{count:,} by {samples:,}",
            f"{traces.stat().st_size / 1e6:,.0f} MB",
            16 if byte == "all" else 1,
            f"{limit:,} MB" if limit else "none",
            *(f"{cost.peak_megabytes:.0f} MB, {duration(cost.seconds)}" for cost in costs),
        )
    traces.unlink()


if __name__ == "__main__":
    run(Path(sys.argv[1]))
