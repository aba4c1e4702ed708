"""A model that Sidelight trained, with its traces, in a form that every peer can load."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

DETECTOR_BATCH = 32
RATE = 1e-4
NORM_EPSILON = 1e-3
LAYER_NORM_EPSILON = 1e-5

type Floats = NDArray[np.float32]
type Labels = NDArray[np.int32]


@dataclass(frozen=True)
class Layer:
    kind: str
    sizes: tuple[int, ...]
    arrays: tuple[Floats, ...]  # in Keras's shapes and order, but a GRU's gates are in PyTorch's
    rate: float = 0


@dataclass(frozen=True)
class Workload:
    layers: list[Layer]
    batch: int
    traces: Floats  # standardised, as [trace][sample][channel]
    labels: Labels
    other_traces: Floats
    figure_of: Callable[[NDArray[np.float64]], float]  # from the logits of the other traces
    figure: float  # as Sidelight measured it


def read_layers(description: str, length: int, channels: int, parameters: Floats) -> list[Layer]:
    layers: list[Layer] = []
    for term in description.split():
        kind, _, numbers = term.rstrip(")").partition("(")
        if kind == "dropout":
            layers.append(Layer(kind, (), (), float(numbers)))
            continue
        sizes = tuple(int(number) for number in numbers.split(",") if number)
        shapes: list[tuple[int, ...]] = []
        if kind == "dense":
            shapes, length, channels = [(sizes[0], length * channels), sizes], 1, sizes[0]
        elif kind == "conv":
            shapes, channels = [(sizes[1], channels, sizes[0]), sizes[:1]], sizes[0]
        elif kind == "conv2d":  # over the channels as the columns of a grey image, whose size it keeps
            shapes, channels = [(sizes[1], sizes[1], 1, sizes[0]), sizes[:1]], channels * sizes[0]
        elif kind == "bigru":
            gates = 3 * sizes[0]
            shapes, channels = [(channels, gates), (gates,), (sizes[0], gates), (gates,)] * 2, 2 * sizes[0]
        elif kind in ("batchnorm", "layernorm"):
            shapes = [(channels,)] * (4 if kind == "batchnorm" else 2)
        elif kind == "avgpool":
            sizes = sizes or (length,)
            length //= sizes[0]
        *arrays, parameters = np.split(parameters, np.cumsum([np.prod(shape) for shape in shapes], dtype=int))
        arrays = [array.reshape(shape) for array, shape in zip(arrays, shapes, strict=True)]
        layers.append(Layer(kind, sizes, tuple(array.T if kind == "dense" else array for array in arrays)))
    return layers


def sbox() -> Labels:
    powers = [1]
    for _ in range(254):
        powers.append(powers[-1] ^ powers[-1] << 1 ^ 0x11B * (powers[-1] >> 7))
    inverse = np.zeros(256, np.int32)
    inverse[powers] = [powers[-i] for i in range(255)]
    spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4
    return np.asarray((spread ^ spread >> 8) & 255 ^ 0x63, np.int32)


def sbox_weights() -> Labels:
    return np.bitwise_count(sbox()).astype(np.int32)


def load_model(model_path: Path, trace_path: Path, steps: int) -> Workload:
    """`steps` batches of training traces. The figure is the validation loss."""
    with h5py.File(model_path) as model, h5py.File(trace_path) as capture:
        manifest = json.loads(model["manifest"][:].tobytes())
        byte, entry = manifest["predictors"][0]["byte"], manifest["predictors"][0]["members"][0]
        classes = len(entry["class_counts"])
        mean, scale, stored = model["mean"][:], model["scale"][:], model["predictors/0/members/0"]

        def examples(rows: slice) -> tuple[Floats, Labels]:
            text, key = (capture["metadata"][name][rows, byte] for name in ("plaintext", "key"))
            labels = (sbox() if classes == 256 else sbox_weights())[text ^ key]
            return ((capture["traces"][rows] - mean) * scale).astype(np.float32)[..., None], labels

        validation, labels = examples(slice(manifest["training_traces"], None))
        return Workload(
            read_layers(f"{entry['network']} dense({classes})", len(mean), 1, stored["parameters"][:]),
            manifest["batch_size"],
            *examples(slice(steps * manifest["batch_size"])),
            validation,
            lambda logits: np.mean(np.logaddexp.reduce(logits, axis=1) - logits[np.arange(len(logits)), labels]),
            entry["history"]["validation_loss"][entry["best_epoch"] - 1],
        )


def load_detector(model_path: Path, trace_path: Path, steps: int) -> Workload:
    """A `uniguard` detector whose blocks tile its traces. The figure is the area under the ROC curve of its test."""
    report = json.loads(model_path.with_suffix(".json").read_text())
    manifest = report["model"]
    entry = manifest["judges"][0]
    with h5py.File(model_path) as model, h5py.File(trace_path) as capture:
        parameters, traces = model["judges/0/parameters"][:], capture["traces"][:]
        labels = np.array([manifest["classes"].index(label) for label in capture["metadata/label"].asstr()], np.int32)
        tested = capture["metadata/split"][:] == b"test"
    blocks = traces.reshape(len(traces), entry["settings"]["steps"], entry["settings"]["window"])
    rows = np.stack([blocks[..., row::3].mean(2) for row in range(3)], 2)
    rows = ((rows - rows.mean(1, keepdims=True)) / rows.std(1, ddof=1, keepdims=True)).astype(np.float32)

    def area(logits: NDArray[np.float64]) -> float:
        odds = manifest["strangers"]["weights"][0] * (logits - manifest["log_prior"])
        scores = np.logaddexp.reduce(odds[:, 1:], axis=1) - odds[:, 0]
        return float(np.mean(scores[labels[tested] > 0, None] > scores[labels[tested] == 0]))

    layers = read_layers(entry["network"] + " dense(4)", rows.shape[1], 3, parameters)
    count = steps * DETECTOR_BATCH
    return Workload(
        layers,
        DETECTOR_BATCH,
        rows[:count],
        labels[:count],
        rows[tested],
        area,
        report["detection"][0]["area_under_roc"],
    )


def load(model_path: Path, trace_path: Path, steps: int) -> Workload:
    with h5py.File(model_path) as model:
        loader = load_detector if "judges" in model else load_model
    return loader(model_path, trace_path, steps)
