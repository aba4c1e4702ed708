"""Times a call beside its peers, then alone on one thread, then without AVX-512."""

import importlib
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from table import record, seconds_for


@dataclass(frozen=True)
class Trial:
    what: str
    given: str
    ours: Callable[[], Any]
    # Peers, or a limit. Only the fastest is shown.
    others: dict[str, Callable[[], Any]] = field(default_factory=dict)
    agree: Callable[[Any, Any], bool] | None = None


type Trials = Callable[[Path], Iterator[Trial]]


def best_times(works: list[Callable[[], Any]], budget: float) -> list[float]:
    """In turns, which spreads a noisy spell over all. One that is far behind the other peers gets no second try."""
    seconds = [[seconds_for(work)] for work in works]
    while len(seconds[0]) < 30 and (
        sum(seconds[0]) + sum(min(seconds[1:], key=min, default=[0])) < budget or len(seconds[0]) < 2
    ):
        for place, work in enumerate(works):
            if place == 0 or min(seconds[place]) < 2 * min(map(min, seconds[1:])):
                seconds[place].append(seconds_for(work))
                # The other side's threads spin for a while after their turn.
                if seconds[place][-1] < 0.25:
                    seconds[place].append(seconds_for(work))
    return [min(own) for own in seconds]


def run(module: str, folder: Path) -> None:
    limits = [{"OMP_NUM_THREADS": "1"}]
    if "avx512f" in Path("/proc/cpuinfo").read_text():
        limits.append({"SIDELIGHT_KERNELS": "avx2"})
    # Both hold for a whole process.
    slowed = [
        json.loads(subprocess.check_output([sys.executable, __file__, module, folder], env=os.environ | limit))
        for limit in limits
    ]
    for place, trial in enumerate(importlib.import_module(module).trials(folder)):
        if trial.agree and not trial.agree(trial.ours(), next(iter(trial.others.values()))()):
            raise RuntimeError(f"{trial.what} on {trial.given}: the answers differ")
        ours, *theirs = best_times([trial.ours, *trial.others.values()], 2)
        fastest, name = min(zip(theirs, trial.others, strict=True), default=(0, ""))
        record(trial.what, trial.given, ours, name, fastest, tuple(own[place] for own in slowed))


if __name__ == "__main__":
    trials: Trials = importlib.import_module(sys.argv[1]).trials
    print(json.dumps([best_times([trial.ours], 0.5)[0] for trial in trials(Path(sys.argv[2]))]))
