"""SNR, CPA and the t-test beside SCALib and scared."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import program
import sidelight
from trial import Trial
from workload import sbox_weights

KEY = "2b" * 16
# Takes traces and plaintexts in memory, and gives a row for each byte or order.
type Peer = Callable[[np.ndarray, np.ndarray], Any]
GROUPS = "plaintext[0] & 1"
OURS: dict[str, Peer] = {
    "`snr`": lambda traces, texts: [own.snr for own in sidelight.snr(traces, plaintexts=texts).bytes],
    "`cpa`": lambda traces, texts: [own.peaks for own in sidelight.cpa(traces, plaintexts=texts).bytes],
    "`ttest`": lambda traces, texts: [own.t for own in sidelight.ttest(traces, plaintexts=texts, target=GROUPS).orders],
}
COMMANDS = {"`snr`": ("snr",), "`cpa`": ("cpa",), "`ttest`": ("ttest", "--target", GROUPS)}
SETS = [
    (200_000, 1000, "i2"),
    (200_000, 1000, "i1"),
    (200_000, 1000, "f4"),
    # No kernel was tuned to these.
    (20_011, 1733, "i2"),
    (997, 5003, "i2"),
    (2_000_003, 211, "i2"),
    (3001, 100_003, "i1"),
]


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
        "`snr`": lambda traces, texts: fitted(SNR(256), traces, texts).get_snr(),
        "`cpa`": cpa,
        "`ttest`": lambda traces, texts: fitted(Ttest(3), traces, texts[:, 0] & 1).get_ttest(),
    }


def scared_peers() -> dict[str, Peer]:
    """It has no t-test of higher orders. Its SNR counts every class alike, and so agrees only roughly."""
    import scared

    def computed(statistic: Any, traces: np.ndarray, texts: np.ndarray, labels_of: Callable[[Any], Any]) -> Any:
        for first in range(0, len(traces), 25_000):
            statistic.update(traces[first : first + 25_000], labels_of(texts[first : first + 25_000]))
        return statistic.compute()

    table = sbox_weights().astype("u1")[np.arange(256)[:, None] ^ np.arange(256)]
    return {
        "`snr`": lambda traces, texts: computed(scared.SNRDistinguisher(range(256)), traces, texts, lambda own: own),
        "`cpa`": lambda traces, texts: abs(computed(scared.CPADistinguisher(), traces, texts, table.__getitem__)).max(
            2
        ),
    }


def capture(count: int, samples: int, dtype: str) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    texts = random.integers(0, 256, (count, 16), np.uint8)
    traces = random.integers(-100, 100, (count, samples), "i1").astype(dtype)
    traces[:, :16] += (3 * sbox_weights()[texts ^ 0x2B]).astype(dtype)
    return traces, texts


def agree(ours: Any, theirs: Any) -> bool:
    # With empty classes, SCALib's SNR is another statistic.
    return bool(np.allclose(ours, theirs, 0.05, 1e-3))


def loaded(peer: Peer, folder: Path) -> Any:
    return peer(np.load(folder / "traces.npy"), np.load(folder / "texts.npy"))


def trials(folder: Path) -> Iterator[Trial]:
    scalib = scalib_peers()
    for count, samples, dtype in SETS:
        traces, texts = capture(count, samples, dtype)
        given = f"{count:,} by {samples:,} {traces.dtype}"
        for name, ours in OURS.items():
            # SCALib's CPA would need 10 GB there.
            peers = {} if name == "`cpa`" and samples > 50_000 else {"SCALib": partial(scalib[name], traces, texts)}
            # On larger sets scared is ten times behind.
            if count < 1000 and name != "`ttest`":
                peers["scared"] = lambda name=name, traces=traces, texts=texts: scared_peers()[name](traces, texts)  # type: ignore[assignment]
            yield Trial(name, given, partial(ours, traces, texts), dict(peers), agree if count > 10_000 else None)
        if dtype == "i2" and count < 1_000_000:
            np.save(folder / "traces.npy", traces)
            np.save(folder / "texts.npy", texts)
            files = (folder / "traces.npy", "--plaintexts", folder / "texts.npy", "--out", folder / "report.html")
            for name, (command, *options) in COMMANDS.items():
                ours_whole = partial(program.sidelight, command, *files, *options)
                yield Trial(
                    f"`sidelight {command}`",
                    given,
                    ours_whole,
                    {"`np.load`, SCALib": partial(loaded, scalib[name], folder)},
                )
