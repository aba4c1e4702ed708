"""What `Model` and `Detector` share: scikit-learn's conventions, without importing it."""

import os
import tempfile
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from . import _core
from . import options as takes
from ._calls import Call, check_keywords
from .capture import Path
from .errors import Error, NotFittedError
from .results import Record


class Estimator:
    _settings: ClassVar[type]
    _kind: ClassVar[str]

    def __init__(self, **settings: Any) -> None:
        self._parameters: dict[str, Any] = {}
        self._trained: _core.Result | None = None
        self.set_params(**settings)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(self._parameters)

    def set_params(self, **settings: Any) -> Self:
        check_keywords(settings, self._settings)
        self._parameters |= settings
        return self

    @classmethod
    def load(cls, path: Path) -> Self:
        """From a file that `save` or the program wrote."""
        return cls()._adopt(Call("model show", "load").take(path).run({}, takes.Watched))

    def save(self, path: Path) -> None:
        self._fitted().save_trained(path)

    @property
    def manifest_(self) -> Record:
        """How it was made; docs/formats.md lists the entries."""
        return Record(self._shown().document())

    def _adopt(self, trained: _core.Result) -> Self:
        if trained.holds() != self._kind:
            raise Error(f"that is not a {self._kind}; open a model with Model.load, and a detector with Detector.load")
        self._trained = trained
        return self

    def _fitted(self) -> _core.Result:
        if self._trained is None:
            raise NotFittedError(f"the {self._kind} has learned nothing yet; call fit or load")
        return self._trained

    def _call(self, command: str, name: str) -> Call:
        return Call(f"{command} <{self._kind}>", f"{type(self).__name__}(...).{name}")

    def _run(self, call: Call, options: Mapping[str, Any], allowed: type) -> _core.Result:
        """It runs where and how it was trained, unless told otherwise."""
        shared = {"threads", "memory", "device", "progress"} & allowed.__annotations__.keys() & self._parameters.keys()
        return call.run({name: self._parameters[name] for name in shared} | dict(options), allowed, self._fitted())

    def _shown(self) -> _core.Result:
        return self._run(self._call("model show", "manifest_"), {}, takes.Watched)

    def __sklearn_is_fitted__(self) -> bool:
        return self._trained is not None

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())

    def __repr__(self) -> str:
        made = f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self._parameters.items())})"
        return made if self._trained is None else f"{made}\n\n{self._shown().summary().rstrip()}"

    def __getstate__(self) -> dict[str, Any]:
        if self._trained is None:
            return self.__dict__
        with tempfile.TemporaryDirectory() as folder:
            self.save(path := os.path.join(folder, "trained.h5"))
            with open(path, "rb") as file:
                return self.__dict__ | {"_trained": file.read()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if state["_trained"] is not None:
            with tempfile.NamedTemporaryFile(buffering=0) as file:
                file.write(state["_trained"])
                self._trained = self.load(file.name)._trained
