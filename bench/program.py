"""Runs the built program as a user would."""

import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

BIN = Path(__file__).resolve().parents[1] / "build" / "bin"


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_megabytes: float


def sidelight(*arguments: object, address_space: int | None = None) -> Cost:
    """`address_space` is a limit in megabytes on all that the program may map."""
    limit = ["prlimit", f"--as={address_space * 10**6}"] if address_space else []
    start = time.perf_counter()
    process = subprocess.Popen(
        [*limit, BIN / "sidelight", *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    messages = process.stderr.read() if process.stderr else ""
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(messages)
    return Cost(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def print_row(*cells: object, heading: bool = False) -> None:
    print("\n" * heading + "| " + " | ".join(map(str, cells)) + " |", flush=True)
    if heading:
        print("|---" * len(cells) + "|")
