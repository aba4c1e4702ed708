"""The compiled part, which is private. It runs the program's commands on arrays in memory."""

from collections.abc import Callable, Iterator
from os import PathLike
from typing import Any, Literal, TypeAlias

from numpy.typing import NDArray

_Values: TypeAlias = NDArray[Any] | list[str]
_Outcomes: TypeAlias = Callable[[list[bytes]], Iterator[tuple[int, bytes] | None]]

version: str

class Result:
    def summary(self) -> str: ...
    def document(self) -> dict[str, Any]: ...
    def html(self) -> str | None: ...
    def arrays(self) -> tuple[NDArray[Any], dict[str, _Values]]: ...
    def holds(self) -> Literal["model", "detector", ""]: ...
    def save_report(self, path: str | PathLike[str], /) -> None: ...
    def save_trained(self, path: str | PathLike[str], /) -> None: ...

def run(
    arguments: list[bytes],
    description: str,
    arrays: dict[str, tuple[str, _Values, dict[str, _Values], str, str]],
    trained: Result | None,
    progress: Callable[[str, float], object] | None,
    outcomes: _Outcomes | None,
    on_event: Callable[[dict[str, Any]], object] | None,
) -> Result:
    """Each of `arrays` stands for the file of its name, and is its role, values, fields, simulation and description."""

def run_job(job: bytes, /) -> bytes: ...
def run_program(arguments: list[bytes], connect: Callable[[str], _Outcomes], /) -> int: ...
