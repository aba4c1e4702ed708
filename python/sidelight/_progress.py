import sys
from typing import Self


class ProgressLine:
    """One line on standard error that rewrites itself, in a terminal or a notebook."""

    # The library calls ten times a second, and what is over in a second is never shown.
    UNSHOWN_CALLS = 10

    def __init__(self) -> None:
        self.calls = 0
        self.line = ""

    def __call__(self, stage: str, done: float) -> None:
        self.calls += 1
        if self.calls > self.UNSHOWN_CALLS and sys.stderr and ("ipykernel" in sys.modules or sys.stderr.isatty()):
            self.show(f"{stage} {done:.0%}")

    def show(self, line: str) -> None:
        if line != self.line:
            print(line.ljust(len(self.line)), end="\r", file=sys.stderr, flush=True)
        self.line = line

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.show("")
