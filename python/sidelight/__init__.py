"""Sidelight learns from a chip's power traces: it evaluates AES implementations, and guards neural accelerators.

Each function is the command of the same name, and takes its options as keywords. Traces may be a path, a NumPy array
or a `Capture`. `Model` and `Detector` have scikit-learn's `fit` and `predict`.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .capture import Capture
    from .commands import (
        align,
        cpa,
        evaluate,
        info,
        read,
        run_study,
        score,
        simulate_accelerator,
        simulate_aes,
        snr,
        ttest,
    )
    from .detector import Detector
    from .errors import Error, NotFittedError, UsageError
    from .model import Model
    from .results import Record, Result

    __version__: str

__all__ = [
    "Capture",
    "Detector",
    "Error",
    "Model",
    "NotFittedError",
    "Record",
    "Result",
    "UsageError",
    "align",
    "cpa",
    "evaluate",
    "info",
    "read",
    "run_study",
    "score",
    "simulate_accelerator",
    "simulate_aes",
    "snr",
    "ttest",
]

if not TYPE_CHECKING:
    # Loaded on first use, so that the `sidelight` script does not wait for NumPy.
    def __getattr__(name: str) -> object:
        if name == "__version__":
            return importlib.import_module("._core", __name__).version
        for place in ("errors", "capture", "results", "commands", "model", "detector") if name in __all__ else ():
            if hasattr(module := importlib.import_module(f".{place}", __name__), name):
                return globals().setdefault(name, getattr(module, name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
