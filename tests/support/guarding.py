"""Labelled traces that Sidelight's simulator had no part in, and a small use of that simulator."""

import h5py
import numpy as np

from harness import result

THREATS = np.array(["benign", "adversarial", "backdoor", "extraction"])
SMALL_VICTIM = ("--network", "dense(24) relu")
# For runs in which only the bookkeeping matters.
QUICK = ("--network", "dense(8) relu", "--steps", 16, "--epochs", 10, "--learning-rate", 0.02, "--batch-size", 16)


def bumps(count=400, samples=96, height=4.0, classes=4, seed=0):
    """Unit noise, with a bump in a place of its own for each class but the first."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % classes
    traces = random.normal(0, 1, (count, samples))
    places = np.arange(samples) * 2 * classes // samples
    return (traces + height * (places == 2 * labels[:, None]) * (labels[:, None] > 0)).astype(np.float32), labels


def save(path, traces, **fields):
    np.savez(path, traces=traces, **fields)
    return path


def threats(path, count=400, height=4.0, seed=0, **fields):
    traces, labels = bumps(count, height=height, seed=seed)
    return save(path, traces, label=THREATS[labels], **fields)


def simulate(path, *options):
    """The file's traces and fields, with text as text."""
    result("simulate", "accelerator", *options, "--out", path)
    with h5py.File(path) as file:
        fields = {
            name: data[:].astype(str) if data.dtype.kind == "S" else data[:].squeeze()
            for name, data in file["metadata"].items()
        }
        return fields | {"traces": file["traces"][:]}


def row(test, label=None, method=None, outcome="all"):
    return next(r for r in test["detection"] if (r["class"], r["method"], r["outcome"]) == (label, method, outcome))
