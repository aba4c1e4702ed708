"""A detector of attacks on a neural accelerator."""

from collections.abc import Callable
from typing import Any, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _core
from . import options as takes
from ._calls import Call
from ._estimator import Estimator
from .capture import Traces, Values
from .errors import UsageError
from .results import Record, Result


class _Labels(TypedDict, total=False):
    labels: Values | None


class _Fit(takes.Enrolling, takes.Queries, _Labels):
    pass


class _Test(takes.Test, _Labels):
    pass


class _Explain(takes.Explain, _Labels):
    pass


class _Adapt(takes.Adapt, _Labels):
    pass


class Detector(Estimator):
    """Tells classes of queries apart, and raises alarms. Its settings are the options of `sidelight guard train`."""

    _settings = takes.Enrolling
    _kind = "detector"
    classes_: NDArray[Any]
    """In the order of the probabilities. They are numbers if all the labels were."""

    def __init__(self, **settings: Unpack[takes.Enrolling]) -> None:
        super().__init__(**settings)

    def fit(self, traces: Traces, labels: Values | None = None, **options: Unpack[takes.Queries]) -> Self:
        """Labels may be left out if the traces have their own."""
        call = Call("guard train", "Detector(...).fit").take(traces)
        self._adopt(call.run(self._parameters | {"labels": labels} | options, _Fit))
        if labels is not None and (given := np.asarray(labels)).ndim == 1 and given.dtype.kind in "biufU":
            names = np.array(self.manifest_.classes)
            self._arrange(names if given.dtype.kind == "U" else names.astype(float).astype(given.dtype))
        return self

    def adapt(self, traces: Traces, labels: Values | None = None, **options: Unpack[takes.Adapt]) -> Self:
        """Gives a detector for another board or placement. Without labels, all the traces are taken to be benign."""
        adapted = self._run(self._call("guard adapt", "adapt").take(traces), {"labels": labels} | options, _Adapt)
        other = type(self)(**self._parameters)._adopt(adapted)
        other.classes_, other._order = self.classes_, self._order
        return other

    def predict_log_proba(self, traces: Traces, **options: Unpack[takes.Judge]) -> NDArray[np.float32]:
        return self._judge(traces, options)[0][:, self._order]

    def predict_proba(self, traces: Traces, **options: Unpack[takes.Judge]) -> NDArray[np.float32]:
        """With a benign class, every class is taken to be as common as the others."""
        return np.exp(self.predict_log_proba(traces, **options))

    def predict(self, traces: Traces, **options: Unpack[takes.Judge]) -> NDArray[Any]:
        """Each trace's likeliest class. For a stated rate of false alarms, use `alarms`."""
        chosen: NDArray[Any] = self.classes_[self.predict_log_proba(traces, **options).argmax(1)]
        return chosen

    def margins(self, traces: Traces, **options: Unpack[takes.Judge]) -> NDArray[np.float64]:
        """Each trace's log-odds of being an attack, less the threshold."""
        margins: NDArray[np.float64] = np.ravel(self._judge(traces, options)[1]["margin"])
        if not margins.size:
            raise UsageError("the detector has no benign class, and so no alarms; fit it with benign=")
        return margins

    def alarms(self, traces: Traces, **options: Unpack[takes.Judge]) -> NDArray[np.bool_]:
        return self.margins(traces, **options) > 0

    def test(self, traces: Traces, labels: Values | None = None, **options: Unpack[takes.Test]) -> Result:
        """Measures it on traces that it has not seen. Any that it was trained on are left out."""
        return Result(self._run(self._call("guard test", "test").take(traces), {"labels": labels} | options, _Test))

    def score(self, traces: Traces, labels: Values | None = None, **options: Unpack[takes.Test]) -> float:
        """The accuracy of `test`."""
        return float(self.test(traces, labels, **options).accuracy)

    def explain(self, traces: Traces, labels: Values | None = None, **options: Unpack[takes.Explain]) -> Result:
        """Draws where in a trace it looks."""
        call = self._call("guard explain", "explain").take(traces)
        return Result(self._run(call, {"labels": labels} | options, _Explain))

    def watch(self, source: Traces, on_event: Callable[[Record], object], **options: Unpack[takes.Watch]) -> Result:
        """Judges a sensor, a capture or an array of readings until it ends, and gives the summary.

        `on_event` is called, on another thread, with each verdict, incident and sensor fault. It may raise to stop.
        """
        call = self._call("guard watch", "watch").take(source)
        return Result(call.run(options, takes.Watch, self._fitted(), lambda event: on_event(Record(event))))

    def _judge(self, traces: Traces, options: takes.Judge) -> tuple[NDArray[np.float32], dict[str, Any]]:
        return self._run(self._call("model predict", "predict").take(traces), options, takes.Judge).arrays()

    def _adopt(self, trained: _core.Result) -> Self:
        super()._adopt(trained)
        names = np.array(trained.document()["classes"])
        whole = all(name.removeprefix("-").isdecimal() and len(name) < 16 for name in names)
        self._arrange(names.astype(int) if whole else names)
        return self

    def _arrange(self, classes: NDArray[Any]) -> None:
        # scikit-learn takes the columns to be in sorted order.
        self._order = classes.argsort()
        self.classes_ = classes[self._order]
