"""Results, which read like the program's JSON and show themselves in a notebook."""

import html
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from . import _core
from .capture import Path


def _wrapped(value: Any) -> Any:
    if isinstance(value, dict):
        return Record(value)
    return [_wrapped(item) for item in value] if isinstance(value, list) else value


class Record(Mapping[str, Any]):
    """A JSON object whose keys are also attributes. Its lists of numbers are NumPy arrays."""

    def __init__(self, entries: dict[str, Any]) -> None:
        self._entries = entries

    def __getitem__(self, key: str) -> Any:
        return _wrapped(self._entries[key])

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._entries:
            raise AttributeError(f"{type(self).__name__} has no entry {name!r}")
        return self[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._entries]

    def __repr__(self) -> str:
        def brief(value: Any) -> str:
            return "..." if hasattr(value, "__len__") and not isinstance(value, str) else repr(value)

        return "Record(" + ", ".join(f"{key}={brief(value)}" for key, value in self._entries.items()) + ")"


class Result(Record):
    """What a command found. It prints as the program's summary, and a notebook shows its report."""

    def __init__(self, native: _core.Result) -> None:
        self._native = native

    @cached_property
    def _entries(self) -> dict[str, Any]:  # type: ignore[override]
        return self._native.document()

    def save(self, path: Path) -> None:
        """Writes the report: a page or, if the name ends so, .json or .csv."""
        self._native.save_report(path)

    def __repr__(self) -> str:
        return self._native.summary().rstrip()

    def __reduce__(self) -> tuple[type[Record], tuple[dict[str, Any]]]:
        return Record, (self._entries,)

    def _repr_html_(self) -> str | None:
        page = self._native.html()
        # In a frame of its own, so that its styles and scripts cannot meet the notebook's.
        return page and (
            f'<iframe srcdoc="{html.escape(page)}" sandbox="allow-scripts allow-downloads" title="Sidelight report" '
            'style="width: 100%; height: 720px; border: 0; resize: vertical"></iframe>'
        )
