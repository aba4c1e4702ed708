"""A model that Sidelight trained, with its traces, in a form that every peer can load."""

import json
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

BATCH = 50
CLASSES = 9
RATE = 1e-4
NORM_EPSILON = 1e-3

type Floats = NDArray[np.float32]
type Labels = NDArray[np.int32]


@dataclass(frozen=True)
class Layer:
    kind: str
    sizes: tuple[int, ...]
    arrays: tuple[Floats, ...]  # in Keras's shapes and order


@dataclass(frozen=True)
class Workload:
    layers: list[Layer]
    traces: Floats  # standardised, as [trace][sample][1]
    labels: Labels
    validation_traces: Floats
    validation_labels: Labels
    validation_loss: float  # as Sidelight measured it


def read_layers(description: str, samples: int, parameters: Floats) -> list[Layer]:
    layers: list[Layer] = []
    length, channels = samples, 1
    for term in [*description.split(), f"dense({CLASSES})"]:
        kind, _, numbers = term.rstrip(")").partition("(")
        sizes = tuple(int(number) for number in numbers.split(",") if number)
        shapes: list[tuple[int, ...]] = []
        if kind == "dense":
            shapes, length, channels = [(sizes[0], length * channels), sizes], 1, sizes[0]
        elif kind == "conv":
            shapes, channels = [(sizes[1], channels, sizes[0]), sizes[:1]], sizes[0]
        elif kind == "batchnorm":
            shapes = [(channels,)] * 4
        elif kind == "avgpool":
            length //= sizes[0]
        *arrays, parameters = np.split(parameters, np.cumsum([np.prod(shape) for shape in shapes], dtype=int))
        arrays = [array.reshape(shape) for array, shape in zip(arrays, shapes, strict=True)]
        layers.append(Layer(kind, sizes, tuple(array.T if kind == "dense" else array for array in arrays)))
    return layers


def sbox_weights() -> Labels:
    powers = [1]
    for _ in range(254):
        powers.append(powers[-1] ^ powers[-1] << 1 ^ 0x11B * (powers[-1] >> 7))
    inverse = np.zeros(256, np.int32)
    inverse[powers] = [powers[-i] for i in range(255)]
    spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4
    return np.asarray(np.bitwise_count((spread ^ spread >> 8) & 255 ^ 0x63), np.int32)


def load(model_path: Path, trace_path: Path, steps: int) -> Workload:
    """`steps` batches of training traces, and all the validation traces."""
    with h5py.File(model_path) as model, h5py.File(trace_path) as capture:
        manifest = json.loads(model["manifest"][:].tobytes())
        entry, stored = manifest["predictors"][0], model["predictors/0"]
        mean, scale = stored["mean"][:], stored["scale"][:]

        def examples(rows: slice) -> tuple[Floats, Labels]:
            text, key = (capture["metadata"][name][rows, entry["byte"]] for name in ("plaintext", "key"))
            return ((capture["traces"][rows] - mean) * scale).astype(np.float32)[..., None], sbox_weights()[text ^ key]

        return Workload(
            read_layers(entry["network"], len(mean), stored["parameters"][:]),
            *examples(slice(steps * BATCH)),
            *examples(slice(manifest["training_traces"], None)),
            entry["history"]["validation_loss"][entry["best_epoch"] - 1],
        )
