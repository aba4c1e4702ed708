"""SNR, CPA and the t-test beside SCALib and scared."""

import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from program import duration, print_row, sidelight
from workload import sbox_weights

PARTS = ["classical"]
# Takes traces and plaintexts in memory, and gives what Sidelight's JSON has.
type Peer = Callable[[np.ndarray, np.ndarray], np.ndarray]
COMMANDS = {
    "SNR": ("snr", "--target", "plaintext[i]"),
    "CPA": ("cpa", "--leakage", "sbox-hw"),
    "t-test, order 1": ("ttest", "--target", "plaintext[0] & 1", "--order", 1),
    "t-test, orders 1-3": ("ttest", "--target", "plaintext[0] & 1"),
}


def scalib_peers() -> dict[str, Peer]:
    """It takes only int16, so its time includes that conversion."""
    from scalib.attacks import Cpa
    from scalib.metrics import SNR, Ttest

    def fitted(statistic: Any, traces: np.ndarray, labels: np.ndarray) -> Any:
        statistic.fit_u(traces.astype("i2", copy=False), labels.astype("u2"))
        return statistic

    def cpa(traces: np.ndarray, texts: np.ndarray) -> Any:
        models = np.tile(sbox_weights()[:, None].astype(float), (16, 1, traces.shape[1]))
        return abs(fitted(Cpa(256, Cpa.Xor), traces, texts).get_correlation(models)).max(2)

    return {
        "SNR": lambda traces, texts: fitted(SNR(256), traces, texts).get_snr(),
        "CPA": cpa,
        "t-test, order 1": lambda traces, texts: fitted(Ttest(1), traces, texts[:, 0] & 1).get_ttest(),
        "t-test, orders 1-3": lambda traces, texts: fitted(Ttest(3), traces, texts[:, 0] & 1).get_ttest(),
    }


def scared_peers() -> dict[str, Peer]:
    """It has no higher orders. Its SNR counts every class alike, and so agrees only roughly."""
    import scared

    def computed(statistic: Any, traces: np.ndarray, texts: np.ndarray, labels_of: Callable[[Any], Any]) -> Any:
        for first in range(0, len(traces), 25_000):
            statistic.update(traces[first : first + 25_000], labels_of(texts[first : first + 25_000]))
        return statistic.compute()

    def ttest(traces: np.ndarray, texts: np.ndarray) -> Any:
        groups = [scared.TTestThreadAccumulator(np.dtype("f8")) for _ in range(2)]
        for first in range(0, len(traces), 5000):
            for value, group in enumerate(groups):
                group.update(traces[first : first + 5000][texts[first : first + 5000, 0] & 1 == value])
        for group in groups:
            group.compute()
        one, other = groups
        return [(one.mean - other.mean) / np.sqrt(one.var / one.processed_traces + other.var / other.processed_traces)]

    table = sbox_weights().astype("u1")[np.arange(256)[:, None] ^ np.arange(256)]
    return {
        "SNR": lambda traces, texts: computed(scared.SNRDistinguisher(range(256)), traces, texts, lambda own: own),
        "CPA": lambda traces, texts: abs(computed(scared.CPADistinguisher(), traces, texts, table.__getitem__)).max(2),
        "t-test, order 1": ttest,
    }


def capture(count: int, samples: int, dtype: str) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    texts = random.integers(0, 256, (count, 16), np.uint8)
    traces = random.integers(-100, 100, (count, samples), "i1").astype(dtype)
    traces[:, :16] += (3 * sbox_weights()[texts ^ 0x2B]).astype(dtype)
    return traces, texts


def values_in(path: Path) -> np.ndarray:
    found = json.loads(path.read_text())
    return np.array([own.get("snr") or own.get("peaks") or own["t"] for own in found.get("bytes") or found["orders"]])


def compare(folder: Path, name: str, traces: np.ndarray, texts: np.ndarray, peers: list[dict[str, Peer]]) -> None:
    command = (COMMANDS[name][0], folder / "traces.npy", "--plaintexts", folder / "texts.npy", *COMMANDS[name][1:])
    sidelight(*command, "--out", folder / "result.json")
    ours = values_in(folder / "result.json")
    seconds = np.full(1 + len(peers), np.inf)
    loading = np.inf
    for attempt in range(5):
        start = time.perf_counter()
        np.load(folder / "traces.npy")
        loading = min(loading, time.perf_counter() - start)
        seconds[0] = min(seconds[0], sidelight(*command, "--out", folder / "report.html").seconds)
        for place, peer in enumerate(peers, 1):
            # A peer that is far behind gets no second try.
            if name not in peer or (attempt > 0 and seconds[place] > 5 * seconds[1]):
                continue
            start = time.perf_counter()
            theirs = peer[name](traces, texts)
            seconds[place] = min(seconds[place], time.perf_counter() - start)
            if len(traces) > 10_000 and not np.allclose(ours, theirs, 0.05, 1e-3):
                raise RuntimeError(f"{name}: the answers differ")
    cells = (duration(own) if own < np.inf else "-" for own in seconds)
    shape = f"{len(traces):,} by {traces.shape[1]:,} {traces.dtype}"
    ratios = (f"{(min(seconds[1:]) + more) / seconds[0]:.1f}" for more in (0, loading))
    print_row(name, shape, *cells, *ratios, f"{traces.nbytes / seconds[0] / 1e9:.1f}")


def run(folder: Path) -> None:
    peers = [scalib_peers(), scared_peers()]
    # scared compiles itself at its first use.
    for dtype in "i2", "i1", "f4":
        for peer in peers[1].values():
            peer(*capture(3000, 20, dtype))
    print_row("Test", "Traces", "Sidelight", "SCALib", "scared", "Ratio", "With `np.load`", "GB/s", heading=True)
    attacks, tests = ["SNR", "CPA"], ["t-test, order 1", "t-test, orders 1-3"]
    for names, count, samples, dtype in (
        *((attacks, 200_000, 1000, dtype) for dtype in ("i2", "i1", "f4")),
        *((tests, 200_000, 5000, dtype) for dtype in ("i2", "i1", "f4")),
        (attacks + tests[1:], 20_011, 1733, "i2"),
        (attacks + tests[1:], 1000, 5000, "i2"),
    ):
        traces, texts = capture(count, samples, dtype)
        np.save(folder / "traces.npy", traces)
        np.save(folder / "texts.npy", texts)
        # Or writing them back would compete with the runs.
        os.sync()
        for name in names:
            compare(folder, name, traces, texts, peers)
