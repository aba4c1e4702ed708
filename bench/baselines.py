"""What can be told without reading a trace's detail: a small network on a few numbers for each query."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from testbed import Result

CLASSES = [b"benign", b"adversarial", b"backdoor", b"extraction"]

type Features = Callable[[Any], NDArray[Any]]


def mean_and_length(file: Any) -> NDArray[Any]:
    traces = file["traces"]
    sums = np.concatenate([traces[at : at + 200].sum(1, dtype=np.uint32) for at in range(0, len(traces), 200)])
    return np.stack([sums / traces.shape[1], np.full(len(sums), traces.shape[1])], 1)


def pixel_statistics(file: Any) -> NDArray[Any]:
    """The mean, the deviation, and the share of pixels above each of some levels. None knows where a pixel is."""
    images = file["metadata/image"][:]
    shares = [(images > level).mean(1) for level in (0, 2, 5, 12, 31, 63, 95, 127, 191, 254)]
    return np.stack([images.mean(1), images.std(1), *shares], 1)


def examples(path: Path, features: Features, split: bytes, disturbed: bool) -> tuple[Any, Any, Any]:
    with h5py.File(path) as file:
        kept = path.with_suffix(f".{features.__name__}.npy")
        if not kept.exists():
            np.save(kept, features(file))
        fields = {name: file["metadata"][name][:] for name in ("label", "method", "split", "worked")}
    rows = (fields["split"] == split) & (disturbed | ~np.char.startswith(fields["method"], b"disturbed"))
    labels = torch.tensor([CLASSES.index(label) for label in fields["label"][rows]])
    return torch.tensor(np.load(kept)[rows]).float(), labels, torch.tensor(fields["worked"][rows, 0] > 0)


def result(features: Features, training: Path, test: Path, disturbed: bool) -> Result:
    """With the keys of `guard test` that the tables use."""
    kept = training.with_suffix(f".{features.__name__}.{test.stem}.{disturbed}.json")
    if kept.exists():
        document: Result = json.loads(kept.read_text())
        return document
    torch.manual_seed(0)
    x, y, _ = examples(training, features, b"training", disturbed)
    mean, deviation = x.mean(0), x.std(0) + 1e-6
    model = nn.Sequential(nn.Linear(x.shape[1], 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 4))
    adam = torch.optim.Adam(model.parameters(), fused=True)
    steps = 1500
    for step, rows in enumerate(torch.randint(len(x), (steps, 256))):
        adam.param_groups[0]["lr"] = 0.01 * (1 - step / steps)
        adam.zero_grad()
        nn.functional.cross_entropy(model((x[rows] - mean) / deviation), y[rows], 1 / y.bincount()).backward()
        adam.step()

    x, y, worked = examples(test, features, b"test", disturbed)
    log_odds = model((x - mean) / deviation).detach().double()
    scores = log_odds[:, 1:].logsumexp(1) - log_odds[:, 0]

    def balanced(truth: Any, chosen: Any) -> float:
        return float(np.mean([(chosen[truth == label] == label).float().mean() for label in truth.unique()]))

    merged = torch.tensor([0, 1, 2, 1])
    caught = float((scores[worked] > scores[y == 0].quantile(0.99, interpolation="higher")).float().mean())
    document = {
        "balanced_accuracy": balanced(y, log_odds.argmax(1)),
        "merged_balanced_accuracy": balanced(merged[y], merged[log_odds.argmax(1)]),
        "false_alarm_rate": None,
        "detection": [{"class": None, "method": None, "outcome": "worked", "detection_at_1_percent": caught}],
    }
    kept.write_text(json.dumps(document))
    return document
