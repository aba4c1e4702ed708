"""The program's commands as functions. None writes a file unless it is given `out`."""

import os
import tempfile
from typing import Any, Unpack

import numpy as np

from . import _core
from . import options as takes
from ._calls import Call
from .capture import Capture, Path, Traces, Values
from .model import Evaluation
from .results import Result


def _capture_of(native: _core.Result) -> Capture:
    traces, stored = native.arrays()
    document = native.document()
    fields = {name: np.asarray(values) for name, values in stored.items()}
    fields = {name: values[:, 0] if values.shape[1:] == (1,) else values for name, values in fields.items()}
    return Capture(traces, fields, document["simulation"], tuple(document["notes"]), document["description"])


def read(traces: Traces, /, **options: Unpack[takes.Read]) -> Capture:
    """Reads traces of any format into memory, with their fields, and perhaps transformed."""
    return _capture_of(Call("convert", "read").take(traces).run(options, takes.Read))


def align(traces: Traces, /, **options: Unpack[takes.Align]) -> Capture:
    """Shifts traces to match each other."""
    return _capture_of(Call("align", "align").take(traces).run(options, takes.Align))


def info(traces: Traces, /, **options: Unpack[takes.Info]) -> Result:
    """Says what a capture holds, and what looks wrong with it."""
    return Result(Call("info --plot", "info").take(traces).run(options, takes.Info))


def snr(traces: Traces, /, **options: Unpack[takes.Snr]) -> Result:
    """Finds where a value leaks: `result.bytes[0].snr` has its signal-to-noise ratio at each sample."""
    return Result(Call("snr", "snr").take(traces).run(options, takes.Snr))


def ttest(traces: Traces, second_group: Traces | None = None, /, **options: Unpack[takes.TTest]) -> Result:
    """Tests fixed against random traces, or two groups, for any leak: `result.orders[0].t` has Welch's t."""
    return Result(Call("ttest", "ttest").take(traces).take(second_group, "second group").run(options, takes.TTest))


def cpa(traces: Traces, /, **options: Unpack[takes.Cpa]) -> Result:
    """Guesses `result.key` by correlation, with no profiling."""
    return Result(Call("cpa", "cpa").take(traces).run(options, takes.Cpa))


def evaluate(traces: Traces, /, **options: Unpack[takes.Evaluate]) -> Evaluation:
    """Profiles on most of the traces, attacks the rest, and says how many reveal the key."""
    return Evaluation(Call("evaluate", "evaluate").take(traces).run(options, takes.Evaluate))


def score(probabilities: Values, traces: Traces | None = None, /, **options: Unpack[takes.Score]) -> Result:
    """Scores any model's output with the key likelihood, and gives the success curves.

    The output is probabilities, their logarithms or logits, as [trace, class] for one `byte`, or as
    [trace, byte, class]. The texts and the key come from `plaintexts` and `key`, or from the fields of `traces`.
    """
    if isinstance(probabilities, list | tuple) and probabilities and np.ndim(probabilities[0]) == 2:
        # As a Keras model with an output for each byte gives them.
        probabilities = np.stack(probabilities, axis=1)
    call = Call("attack", "score").take(probabilities, "probabilities", "probabilities").take(traces)
    return Result(call.run(options, takes.Score))


def run_study(file: Path, /, **options: Unpack[takes.Study]) -> Result:
    """Runs a study's jobs, or carries on with them. They are kept in `out`, which is NAME.study unless it is given."""
    return Result(Call("study run", "run_study").take(file).run(options, takes.Study))


def _simulated(kind: str, options: Any, allowed: type) -> Capture:
    with tempfile.TemporaryDirectory() as folder:
        out = options.get("out") or os.path.join(folder, "simulated.ets")
        Call(f"simulate {kind}", f"simulate_{kind}").run(options | {"out": out}, allowed)
        return read(out)


def simulate_aes(**options: Unpack[takes.SimulateAes]) -> Capture:
    """Simulates an AES device, with or without countermeasures."""
    return _simulated("aes", options, takes.SimulateAes)


def simulate_accelerator(**options: Unpack[takes.SimulateAccelerator]) -> Capture:
    """Simulates a neural accelerator under attack, and a sensor beside it."""
    return _simulated("accelerator", options, takes.SimulateAccelerator)
