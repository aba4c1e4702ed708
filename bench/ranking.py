"""Success-rate draws against NumPy, on the same scores."""

import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from program import BIN
from table import record

DRAWS = 1000


def numpy_ranks(scores: NDArray[np.float32], traces: int) -> tuple[float, NDArray[np.float64], float]:
    """The seconds, the mean ranks, and the success rate with all the traces."""
    random = np.random.default_rng(0)
    start = time.perf_counter()
    ahead, successes = np.zeros(traces), 0
    for _ in range(DRAWS):
        totals = scores[random.choice(len(scores), traces, replace=False)].cumsum(0)
        rivals = (totals > totals[:, :1]).sum(1)
        ahead += rivals
        successes += int(rivals[-1] == 0)
    return time.perf_counter() - start, 1 + ahead / DRAWS, successes / DRAWS


def run(folder: Path) -> None:
    for traces, available in (500, 10_000), (137, 250), (1000, 60_000):
        scores = np.random.default_rng(1).standard_normal((available, 256), dtype=np.float32)
        scores[:, 0] += 0.2
        np.save(folder / "scores.npy", scores)
        threads = len(os.sched_getaffinity(0))
        command = [str(part) for part in (BIN / "rank-curves-bench", folder / "scores.npy", traces, DRAWS, threads)]
        ours, theirs = float("inf"), float("inf")
        for _ in range(3):
            result = json.loads(subprocess.check_output(command))
            seconds, ranks, _ = numpy_ranks(scores, traces)
            ours, theirs = min(ours, result["seconds"]), min(theirs, seconds)
            # The two take different draws, so they agree to within the noise of 1,000.
            np.testing.assert_allclose(result["rank"], ranks, rtol=0.15, atol=2)
        record("1,000 draws of a success curve", f"{traces:,} of {available:,} traces", ours, "NumPy", theirs)
