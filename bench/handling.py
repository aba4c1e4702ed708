"""Reading, writing, aligning and transforming, on inputs that nothing was tuned to."""

import os
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

import program
import sidelight
from trial import Trial


def same(ours: Any, theirs: Any) -> bool:
    return bool(np.allclose(np.asarray(ours), theirs, atol=1e-3))


def from_h5py(path: Path) -> Any:
    with h5py.File(path) as file:
        return file["traces"][:]


def from_trsfile(path: Path) -> Any:
    import trsfile

    with trsfile.open(path) as file:
        return np.array([trace.samples for trace in file])


def durable_copy(path: Path) -> None:
    with Path(shutil.copyfile(path, path.with_suffix(".copy"))).open("rb") as file:
        os.fsync(file.fileno())


def converted(path: Path, out: Path) -> None:
    out.unlink(missing_ok=True)
    program.sidelight("convert", path, "--out", out)


def aligned_by_scipy(traces: np.ndarray, reach: int) -> np.ndarray:
    from scipy import fft

    size = fft.next_fast_len(traces.shape[1] + reach, True)
    centred = traces.astype("f4") - traces.mean(dtype="f4")
    pattern = fft.rfft(centred[:100].mean(0), size).conj()
    scores = np.roll(fft.irfft(fft.rfft(centred, size, workers=-1) * pattern, size, workers=-1), reach, 1)
    return np.array(
        [
            np.roll(trace, reach - shift)
            for trace, shift in zip(traces, scores[:, : 2 * reach + 1].argmax(1), strict=True)
        ]
    )


def filtered_by_scipy(traces: np.ndarray) -> Any:
    from scipy import fft, signal

    with fft.set_workers(-1):
        padded = np.pad(traces.astype("f4"), [(0, 0), (40, 40)], "reflect")
        return signal.oaconvolve(padded, signal.firwin(81, 0.2).astype("f4")[None], "valid", axes=1)


def trials(folder: Path) -> Iterator[Trial]:
    ets, trs, text = folder / "handled.ets", folder / "handled.trs", folder / "handled.csv"
    for count, samples in (1009, 1237), (3001, 100_003), (500_009, 619):
        given = f"{count:,} by {samples:,} int8"
        program.sidelight("simulate", "aes", "--traces", count, "--samples", samples, "--desync", 40, "--out", ets)
        yield Trial("`read`, ETS", given, partial(sidelight.read, ets), {"h5py": partial(from_h5py, ets)}, same)
        yield Trial(
            "`sidelight convert`, to TRS",
            given,
            partial(converted, ets, trs),
            {"Copy, fsync": partial(durable_copy, ets)},
        )
        yield Trial("`read`, TRS", given, partial(sidelight.read, trs), {"trsfile": partial(from_trsfile, trs)}, same)
        traces = sidelight.read(ets).traces
        yield Trial(
            "`info`", given, partial(sidelight.info, traces), {"NumPy's `std`": partial(np.std, traces, 0, "f4")}
        )
        traces = traces[: 60_000_000 // samples]
        given = f"{len(traces):,} by {samples:,} int8"
        yield Trial(
            "`align`",
            given,
            partial(sidelight.align, traces, max_shift=50),
            {"SciPy": partial(aligned_by_scipy, traces, 50)},
        )
        lowpass = partial(sidelight.read, traces, transform="lowpass(0.1)")
        yield Trial("`lowpass`", given, lowpass, {"SciPy": partial(filtered_by_scipy, traces)}, same)
    np.savetxt(text, np.random.default_rng(0).normal(size=(2003, 1499)), "%.5f", ",")
    yield Trial(
        "`read`, CSV",
        "2,003 by 1,499",
        partial(sidelight.read, text),
        {"`np.loadtxt`": partial(np.loadtxt, text, "f4", delimiter=",")},
        same,
    )
