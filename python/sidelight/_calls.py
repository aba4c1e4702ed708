"""Turns a call into the program's command, with its arrays held in memory."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._progress import ProgressLine
from .capture import Capture
from .errors import Error, UsageError

# The keywords that take arrays, with the standard names of what they hold.
ROLES = {"plaintexts": "plaintext", "ciphertexts": "ciphertext", "keys": "key", "labels": "label"}
ROLES |= {"mean": "traces", "deviation": "traces"}
# Flags that have an opposite. Any other is off unless it is given.
TWO_SIDED = {"average", "masked", "poisoned", "disturbed"}


def check_keywords(given: Mapping[str, object], allowed: type) -> None:
    for name in given.keys() - allowed.__annotations__.keys():
        from difflib import get_close_matches

        near = get_close_matches(name, allowed.__annotations__, 1)
        remedy = f"did you mean {near[0]!r}?" if near else "choose from " + ", ".join(sorted(allowed.__annotations__))
        raise TypeError(f"unexpected keyword argument {name!r}; {remedy}")


def values_of(given: Any, name: str) -> NDArray[Any] | list[str]:
    """Numbers stay where they are, unless the machine cannot read them there."""
    is_listed = isinstance(given, list | tuple) or (getattr(given, "dtype", None) == "O" and given.ndim == 1)
    if is_listed and isinstance(next(iter(given), None), bytes | bytearray) and name != "label":
        return [row.hex() for row in given]
    try:
        array = np.asarray(given)
    except ValueError as failure:
        raise Error(f"<{name}>: its rows differ in length; crop or pad them to one") from failure
    if np.ma.isMaskedArray(given) and np.ma.is_masked(given):
        raise Error(f"<{name}>: has masked values; fill them, or leave their traces out")
    if array.dtype.kind in "OSUT" and array.size == len(array := np.atleast_1d(array)):
        return [
            "" if value is None else os.fsdecode(value) if isinstance(value, bytes) else str(value)
            for value in array.flat
        ]
    if array.dtype.kind not in "biuf" or array.dtype.itemsize > 8 or array.ndim == 0:
        raise Error(f"<{name}>: holds {array.dtype} in {array.ndim} dimensions; give rows of integers or floats")
    if array.dtype.kind == "b":
        array = array.view(np.uint8)
    if not array.dtype.isnative or any(stride % array.itemsize for stride in array.strides) or not array.flags.aligned:
        array = np.array(array, array.dtype.newbyteorder("="))
    if array.ndim > 2 and name == "traces" and sorted(array.shape[1:])[-2] > 1:
        raise Error(f"<traces>: has the shape {array.shape}; choose one channel, and give a row for each trace")
    return array.reshape(len(array), -1) if array.ndim > 2 and array.size else array


def hex_of(key: Any) -> str:
    if isinstance(key, str):
        return key
    numbers = np.frombuffer(key, np.uint8) if isinstance(key, bytes | bytearray) else np.squeeze(key)
    if numbers.ndim != 1 or numbers.dtype.kind not in "iuf" or (numbers != numbers.astype(np.uint8)).any():
        raise UsageError("key= is one key, as hex or bytes; give one for each trace with keys=")
    return numbers.astype(np.uint8).tobytes().hex()


class Call:
    """One command line, and the arrays that it names."""

    def __init__(self, command: str, name: str) -> None:
        self.arguments = command.split()
        self.name = name
        self.shown: list[str] = []
        self.arrays: dict[str, tuple[str, Any, dict[str, Any], str, str]] = {}

    def source(self, given: Any, name: str, role: str) -> str:
        """What names it on the command line."""
        if isinstance(given, str | os.PathLike):
            path: str = os.fspath(given)
            return f"./{path}" if path.startswith("-") else path
        capture = given if isinstance(given, Capture) else Capture(given)
        fields = {field: values_of(values, field) for field, values in capture.fields.items()}
        self.arrays[f"<{name}>"] = (
            role,
            values_of(capture.traces, role),
            fields,
            capture.simulation,
            capture.description,
        )
        return f"<{name}>"

    def take(self, given: Any, name: str = "traces", role: str = "traces") -> "Call":
        if given is not None:
            self.arguments.append(self.source(given, name, role))
            self.shown.append(self.arguments[-1] if self.arguments[-1] in self.arrays else repr(self.arguments[-1]))
        return self

    def texts(self, name: str, value: Any) -> list[str]:
        """One for each time that the option is given."""
        if name in ("fields", "tables"):
            return [f"{own}={self.source(values, own, own)}" for own, values in value.items()]
        if name in ROLES and not isinstance(value, int | float | np.number):
            return [self.source(value, name, ROLES[name])]
        if name == "key":
            return [hex_of(value)]
        if name in ("window", "reference") and isinstance(value, slice | range | tuple):
            if not isinstance(value, tuple) and value.step not in (None, 1):
                raise UsageError(f"{name}= takes no step; use transform='average({value.step})'")
            first, end = value if isinstance(value, tuple) else (value.start or 0, value.stop)
            return [f"{first}:{end}"]
        if isinstance(value, os.PathLike):
            return [os.fspath(value)]
        if isinstance(value, Iterable) and not isinstance(value, str):
            return [",".join(map(str, value))] if name in ("byte", "leave_out") else [str(item) for item in value]
        return [str(value)]

    def add(self, name: str, value: Any) -> None:
        option = "--" + (name[:-1] if name in ("fields", "tables") else name.replace("_", "-"))
        # A class may be a truth value, and is no flag.
        if name == "benign" and isinstance(value, bool | np.bool_):
            value = int(value)
        if isinstance(value, bool | np.bool_):
            if value or name in TWO_SIDED:
                self.arguments.append(f"{option}={bool(value)}")
                self.shown.append(f"{name}={bool(value)}")
            return
        for text in self.texts(name, value):
            if not text:
                raise UsageError(f"{name}= is empty; give it a value, or leave it out")
            self.arguments.append(f"{option}={text}")
            self.shown.append(f"{name}={text if isinstance(value, int | float) or text in self.arrays else repr(text)}")

    def run(
        self,
        options: Mapping[str, Any],
        allowed: type,
        trained: _core.Result | None = None,
        on_event: Callable[[dict[str, Any]], object] | None = None,
    ) -> _core.Result:
        check_keywords(options, allowed)
        for name, value in options.items():
            if value is not None and name not in ("progress", "scheduler"):
                self.add(name, value)
        with ExitStack() as held:
            progress = options.get("progress", True)
            if not callable(progress):
                progress = held.enter_context(ProgressLine()) if progress else None
            outcomes = None
            if options.get("scheduler") is not None:
                from ._cluster import Scheduler

                self.arguments.append("--scheduler=dask")
                outcomes = held.enter_context(Scheduler(options["scheduler"])).outcomes
            description = f"sidelight.{self.name}({', '.join(self.shown)})"
            arguments = [os.fsencode(argument) for argument in self.arguments]
            return _core.run(arguments, description, self.arrays, trained, progress, outcomes, on_event)
