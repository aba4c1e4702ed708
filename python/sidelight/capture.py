"""Traces in memory, with what is known of each."""

from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, eq=False)
class Capture:
    """What `read` gives. It may be passed wherever traces are, and indexed by trace: `capture[:1000]`."""

    traces: NDArray[Any]
    fields: dict[str, NDArray[Any]] = field(default_factory=dict)
    """Such as "plaintext", "key" or "label", with a row for each trace. Each is also an attribute."""
    simulation: str = ""
    """How the traces were simulated; empty for measured ones."""
    notes: tuple[str, ...] = ()
    description: str = ""
    """JSON of how the file was sampled and transformed, which a detector needs to watch a stream."""

    def __len__(self) -> int:
        return len(self.traces)

    def __getitem__(self, rows: slice | ArrayLike) -> Self:
        chosen: Any = rows if isinstance(rows, slice) else np.atleast_1d(rows)
        # A fixed key may have one row for all.
        fields = {name: values[chosen] if len(values) == len(self) else values for name, values in self.fields.items()}
        return replace(self, traces=self.traces[chosen], fields=fields)

    def __getattr__(self, name: str) -> NDArray[Any]:
        try:
            values: NDArray[Any] = self.__dict__["fields"][name]
        except KeyError:
            raise AttributeError(f"the capture has no field {name!r}") from None
        return values

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.traces, dtype) if copy else np.asarray(self.traces, dtype)

    def __repr__(self) -> str:
        kind = "simulated traces" if self.simulation else "traces"
        count, samples = self.traces.shape
        fields = ", ".join(self.fields) or "no fields"
        return "\n".join(
            [f"Capture of {count:,} {kind}, {samples:,} samples of {self.traces.dtype}: {fields}", *self.notes]
        )


Path: TypeAlias = str | PathLike[str]
Traces: TypeAlias = Path | Capture | ArrayLike
"""A file, folder or pattern, which is streamed; or rows in memory, which are not copied."""
Values: TypeAlias = Path | ArrayLike
"""A side file, or a row for each trace."""
