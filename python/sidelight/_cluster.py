"""Hands jobs to Dask. The library makes each job, runs it, and reads its outcome."""

import queue
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, Self

from . import _core
from .errors import Error


def sidelight_job(job: bytes) -> bytes:
    return _core.run_job(job)


class Scheduler:
    """From a Dask client, or from a cluster or an address, to which it connects when there is work."""

    def __init__(self, given: Any) -> None:
        self.given = given
        self.client: Any = None
        self.connections = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.connections.close()

    def connect(self) -> None:
        try:
            from distributed import Client
        except ImportError as failure:
            raise Error("a scheduler needs Dask; install it with `pip install distributed`") from failure
        if isinstance(self.given, Client):
            self.client = self.given
            return
        try:
            self.client = self.connections.enter_context(Client(self.given, set_as_default=False))
        except (OSError, ValueError) as failure:
            raise Error(f"{self.given}: no Dask scheduler answers ({failure}); check the address") from failure
        if not self.client.nthreads():
            print("The scheduler has no workers yet; waiting for some.", file=sys.stderr)

    def outcomes(self, jobs: list[bytes]) -> Iterator[tuple[int, bytes] | None]:
        """Dask runs a job again if its worker dies. None is yielded while waiting, so that the caller can stop."""
        if self.client is None:
            self.connect()
        finished: queue.SimpleQueue[int] = queue.SimpleQueue()
        futures = dict(enumerate(self.client.map(sidelight_job, jobs, pure=False)))
        for place, future in futures.items():
            future.add_done_callback(lambda _, place=place: finished.put(place))
        try:
            while futures:
                try:
                    place = finished.get(timeout=0.1)
                except queue.Empty:
                    yield None
                    continue
                if (outcome := outcome_of(futures[place])) is None:
                    finished.put(place)
                    yield None
                else:
                    futures.pop(place).release()
                    yield place, outcome
        finally:
            for future in futures.values():
                future.release()


def outcome_of(future: Any) -> bytes | None:
    """None if its worker died before it could be fetched, and it is running again."""
    try:
        outcome: bytes = future.result(timeout=0.2)
    except TimeoutError:
        return None
    except BaseException as failure:
        if isinstance(failure, KeyboardInterrupt):
            raise
        cause = f"{type(failure).__name__}: {str(failure).partition(chr(10))[0]}"
        remedy = "check that the scheduler runs, and that it and each worker have Sidelight and enough memory"
        raise Error(f"the cluster failed ({cause}); {remedy}") from failure
    return outcome
