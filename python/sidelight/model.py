"""A model of an AES device."""

from collections.abc import Iterable
from typing import Self, Unpack

import numpy as np
from numpy.typing import NDArray

from . import options as takes
from ._calls import Call
from ._estimator import Estimator
from .capture import Path, Traces, Values
from .results import Result


class _Fit(takes.Profiling, takes.Parted):
    pass


class _Export(takes.Aimed, takes.Output):
    pass


class Model(Estimator):
    """Learns what a trace says of each key byte's label. Its settings are the options of `sidelight profile`."""

    _settings = takes.Profiling
    _kind = "model"

    def __init__(self, **settings: Unpack[takes.Profiling]) -> None:
        super().__init__(**settings)

    @classmethod
    def from_network(cls, path: Path, /, **options: Unpack[takes.Import]) -> Self:
        """Imports a network from Keras's HDF5 or from ONNX."""
        return cls()._adopt(Call("model import", "Model.from_network").take(path).run(options, takes.Import))

    def fit(self, traces: Traces, plaintexts: Values | None = None, /, **known: Unpack[takes.Parted]) -> Self:
        """Profiles on traces whose key is known. The labels follow from the texts, the key and the leakage model."""
        return self._adopt(
            Call("profile", "Model(...).fit")
            .take(traces)
            .run(self._parameters | {"plaintexts": plaintexts} | known, _Fit)
        )

    def attack(self, traces: Traces, plaintexts: Values | None = None, /, **options: Unpack[takes.Attack]) -> Result:
        """Guesses the key of other traces and, if that is known, measures how many of them it takes."""
        call = self._call("attack", "attack").take(traces)
        return Result(self._run(call, {"plaintexts": plaintexts} | options, takes.Attack))

    def predict_log_proba(self, traces: Traces, **options: Unpack[takes.Predict]) -> NDArray[np.float32]:
        """As [trace, class] or, for a model of several key bytes, [trace, byte, class]."""
        predicted = self._run(self._call("model predict", "predict").take(traces), options, takes.Predict)
        values, classes = predicted.arrays()[0], predicted.document()["classes"]
        return values if values.shape[1] == classes else values.reshape(len(values), -1, classes)

    def predict_proba(self, traces: Traces, **options: Unpack[takes.Predict]) -> NDArray[np.float32]:
        values = self.predict_log_proba(traces, **options)
        return np.exp(values, out=values)

    def predict(self, traces: Traces, **options: Unpack[takes.Predict]) -> NDArray[np.intp]:
        """Each trace's likeliest label. Common labels win this, so judge a model by `attack`."""
        labels: NDArray[np.intp] = self.predict_log_proba(traces, **options).argmax(-1)
        return labels

    def explain(self, traces: Traces, **options: Unpack[takes.Explain]) -> Result:
        """Draws where in a trace it looks."""
        return Result(self._run(self._call("guard explain", "explain").take(traces), options, takes.Explain))

    def export(self, path: Path, *, byte: int | Iterable[int] | None = None) -> None:
        """Writes ONNX, with the affine transforms."""
        self._run(self._call("model export", "export"), {"out": path, "byte": byte}, _Export)

    @property
    def classes_(self) -> NDArray[np.intp]:
        return np.arange(len(self.manifest_.predictors[0].class_counts))


class Evaluation(Result):
    """The result of `evaluate`."""

    @property
    def trained(self) -> Model:
        """The model that it made."""
        return Model()._adopt(self._native)
