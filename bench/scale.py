"""Time and peak memory of the classical tests on files of up to 20 GB, from the page cache and from the disk."""

import os
import sys
import time
from pathlib import Path

from program import Cost, duration, print_row, sidelight

SAMPLES = 1000
COMMANDS = [("snr", "--target", "plaintext[i]"), ("cpa",), ("ttest", "--target", "plaintext[0] & 1")]


def forget(path: Path) -> None:
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def plain_read(path: Path) -> float:
    buffer = bytearray(2**20)
    start = time.perf_counter()
    with path.open("rb", buffering=0) as file:
        while file.readinto(buffer):
            pass
    return time.perf_counter() - start


def costs_for(folder: Path, count: int, cached: bool) -> tuple[list[Cost], float]:
    """Of each command, and the seconds that a plain read takes."""
    traces, texts = folder / "traces.bin", folder / "texts.bin"
    for path, row_bytes in (traces, 2 * SAMPLES), (texts, 16):
        block = os.urandom(10_000 * row_bytes)
        with path.open("wb") as file:
            for _ in range(count // 10_000):
                file.write(block if path == traces else os.urandom(len(block)))
    os.sync()
    prepare = plain_read if cached else forget
    costs = []
    for name, *options in COMMANDS:
        prepare(traces)
        reading = ("--dtype", "int16", "--samples", SAMPLES, "--plaintexts", texts)
        costs.append(sidelight(name, traces, *reading, *options, "--out", folder / "report.html"))
    prepare(traces)
    reading_alone = plain_read(traces)
    traces.unlink()
    return costs, reading_alone


def compare(folder: Path, count: int, cached: bool) -> None:
    sizes = (f"{own:,} traces, {own * 2 * SAMPLES / 1e9:g} GB" for own in (count, 10 * count))
    print_row("From the page cache" if cached else "From the disk", *sizes, "Ratio of times", heading=True)
    (small, small_read), (large, large_read) = (costs_for(folder, own, cached) for own in (count, 10 * count))
    print_row("A plain read of the file", duration(small_read), duration(large_read), f"{large_read / small_read:.1f}")
    for (name, *_), *costs in zip(COMMANDS, small, large, strict=True):
        cells = (f"{duration(cost.seconds)}, {cost.peak_megabytes:.0f} MB" for cost in costs)
        print_row(f"`{name}`", *cells, f"{costs[1].seconds / costs[0].seconds:.1f}")


if __name__ == "__main__":
    compare(Path(sys.argv[1]), 400_000, cached=True)
    compare(Path(sys.argv[1]), 1_000_000, cached=False)
