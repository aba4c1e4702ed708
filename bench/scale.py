"""Time and peak memory of the classical tests on files of 2 and 20 GB, read from the disk."""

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
    forget(path)
    buffer = bytearray(2**20)
    start = time.perf_counter()
    with path.open("rb", buffering=0) as file:
        while file.readinto(buffer):
            pass
    return time.perf_counter() - start


def costs_for(folder: Path, count: int) -> tuple[list[Cost], float]:
    traces, texts = folder / "traces.bin", folder / "texts.bin"
    for path, row_bytes in (traces, 2 * SAMPLES), (texts, 16):
        block = os.urandom(10_000 * row_bytes)
        with path.open("wb") as file:
            for _ in range(count // 10_000):
                file.write(block if path == traces else os.urandom(len(block)))
    os.sync()
    costs = []
    for name, *options in COMMANDS:
        forget(traces)
        reading = ("--dtype", "int16", "--samples", SAMPLES, "--plaintexts", texts)
        costs.append(sidelight(name, traces, *reading, *options, "--out", folder / "report.html"))
    reading_alone = plain_read(traces)
    traces.unlink()
    return costs, reading_alone


def run(folder: Path) -> None:
    print_row("By 1,000 int16", "A million traces, 2 GB", "Ten million, 20 GB", "Ratio of times", heading=True)
    (small, small_read), (large, large_read) = costs_for(folder, 10**6), costs_for(folder, 10**7)
    print_row("A plain read of the file", duration(small_read), duration(large_read), f"{large_read / small_read:.1f}")
    for (name, *_), *costs in zip(COMMANDS, small, large, strict=True):
        cells = (f"{duration(cost.seconds)}, {cost.peak_megabytes:.0f} MB" for cost in costs)
        print_row(f"`{name}`", *cells, f"{costs[1].seconds / costs[0].seconds:.1f}")


if __name__ == "__main__":
    run(Path(sys.argv[1]))
