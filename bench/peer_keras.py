"""Keras on TensorFlow; compiled, it uses XLA and runs many steps in each call."""

import keras
import numpy as np

from peer import Peer
from workload import LAYER_NORM_EPSILON, NORM_EPSILON, RATE, Floats, Layer, Workload


def weights_of(layer: Layer) -> list[Floats]:
    if layer.kind != "bigru":
        return list(layer.arrays)
    # Keras has the update gate first, and both biases in one array.
    arrays = [np.concatenate([np.split(array, 3, -1)[gate] for gate in (1, 0, 2)], -1) for array in layer.arrays]
    return [array for at in (0, 4) for array in (arrays[at], arrays[at + 2], np.stack(arrays[at + 1 : at + 4 : 2]))]


def build(work: Workload, compiled: bool) -> Peer:
    model = keras.Sequential([keras.Input(work.traces.shape[1:])])
    for layer in work.layers:
        if layer.kind == "dense":
            model.add(keras.layers.Flatten())
            model.add(keras.layers.Dense(*layer.sizes))
        elif layer.kind == "conv":
            model.add(keras.layers.Conv1D(*layer.sizes, padding="same"))
        elif layer.kind == "batchnorm":
            model.add(keras.layers.BatchNormalization(epsilon=NORM_EPSILON))
        elif layer.kind == "conv2d":
            model.add(keras.layers.Reshape((*work.traces.shape[1:], 1)))
            model.add(keras.layers.Conv2D(*layer.sizes[:2], padding="same"))
            model.add(keras.layers.Reshape((work.traces.shape[1], -1)))
        elif layer.kind == "bigru":
            model.add(keras.layers.Bidirectional(keras.layers.GRU(*layer.sizes, return_sequences=True)))
        elif layer.kind == "layernorm":
            model.add(keras.layers.LayerNormalization(epsilon=LAYER_NORM_EPSILON))
        elif layer.kind == "dropout":
            model.add(keras.layers.Dropout(layer.rate))
        elif layer.kind == "avgpool":
            model.add(keras.layers.AveragePooling1D(*layer.sizes))
        else:
            model.add(keras.layers.Activation(layer.kind))
    model.set_weights([array for layer in work.layers for array in weights_of(layer)])
    model.compile(
        keras.optimizers.Adam(RATE),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        jit_compile=compiled,
        steps_per_execution=min(len(work.traces) // work.batch, 100) if compiled else 1,
    )
    return (
        lambda: model.fit(work.traces, work.labels, batch_size=work.batch, verbose=0),
        lambda traces: model(traces).numpy(),
    )
