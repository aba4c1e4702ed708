"""The one table of speeds in docs/benchmarks.md. Each row is rewritten as soon as it has been measured."""

import re
import time
from collections.abc import Callable
from pathlib import Path

from program import duration

PAGE = Path(__file__).resolve().parents[1] / "docs" / "benchmarks.md"
HEADING = "| What | Input | Sidelight | One thread | Beside | Its time | Ratio |\n" + "|---" * 7 + "|\n"


def seconds_for(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def record(
    what: str, given: str, ours: float, beside: str = "", theirs: float = 0, slowed: tuple[float, ...] = ()
) -> None:
    """`slowed` has the times on one thread and, if the processor has it, without AVX-512."""
    ratio = f"{theirs / ours:.{2 if theirs < 2 * ours else 1 if theirs < 20 * ours else 0}f}" if theirs else ""
    factors = "; AVX2 ".join(f"{own / ours:.1f}" for own in slowed)
    cells = [what, given, duration(ours), factors, beside, duration(theirs) if theirs else "", ratio]
    line = "| " + " | ".join(cells) + " |\n"
    print(line, end="", flush=True)
    before, rest = PAGE.read_text().split(HEADING)
    rows, after = re.split(r"^(?!\|)", rest, maxsplit=1, flags=re.M)
    rows, found = re.subn(f"^{re.escape(f'| {what} | {given} |')}.*\n", lambda _: line, rows, flags=re.M)
    PAGE.write_text(before + HEADING + rows + ("" if found else line) + after)
