from types import SimpleNamespace

import pytest

from guarding import SMALL_VICTIM
from harness import result


@pytest.fixture(scope="session")
def board(tmp_path_factory):
    """A victim that was profiled as on a real board, its detector, and a capture of other benign queries."""
    folder = tmp_path_factory.mktemp("board")
    names = {"capture": "profile.bin", "traces": "profile.ets", "model": "detector.h5", "stream": "service.bin"}
    made = SimpleNamespace(**{key: folder / name for key, name in names.items()})
    made.queries, made.service = folder / "profile", folder / "service"
    result("guard", "queries", SMALL_VICTIM[1], "--queries", 2700, "--out", made.queries)
    result("sensor", "capture", "simulated", "--queries", made.queries, "--out", made.capture)
    result("guard", "join", made.queries, made.capture, "--out", made.traces)
    result("guard", "train", made.traces, "--out", made.model)
    result("guard", "queries", made.queries, "--traffic", "benign", "--queries", 120, "--out", made.service)
    result("sensor", "capture", "simulated", "--queries", made.service, "--seed", 1, "--out", made.stream)
    return made
