"""Keras on TensorFlow; compiled, it uses XLA and runs many steps in each call."""

import keras

from peer import Peer
from workload import BATCH, NORM_EPSILON, RATE, Workload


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
        elif layer.kind == "avgpool":
            model.add(keras.layers.AveragePooling1D(*layer.sizes))
        else:
            model.add(keras.layers.Activation(layer.kind))
    model.set_weights([array for layer in work.layers for array in layer.arrays])
    model.compile(
        keras.optimizers.Adam(RATE),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        jit_compile=compiled,
        steps_per_execution=min(len(work.traces) // BATCH, 100) if compiled else 1,
    )
    return (
        lambda: model.fit(work.traces, work.labels, batch_size=BATCH, verbose=0),
        lambda traces: model(traces).numpy(),
    )
