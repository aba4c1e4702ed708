"""JAX with Optax, each step under jit; compiled, the whole pass is one loop inside jit."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from peer import Peer
from workload import LAYER_NORM_EPSILON, NORM_EPSILON, RATE, Workload


def gru(own: Any, x: Any, reverse: bool) -> Any:
    """`x` is [step][trace][channel]."""

    def cell(state: Any, given: Any) -> Any:
        (x0, x1, x2), (h0, h1, h2) = jnp.split(given, 3, -1), jnp.split(state @ own[2] + own[3], 3, -1)
        candidate = jnp.tanh(x2 + jax.nn.sigmoid(x0 + h0) * h2)
        state = candidate + jax.nn.sigmoid(x1 + h1) * (state - candidate)
        return state, state

    return jax.lax.scan(cell, jnp.zeros((x.shape[1], len(own[2]))), x @ own[0] + own[1], reverse=reverse)[1]


def build(work: Workload, compiled: bool) -> Peer:
    def logits(parameters: Any, x: Any, key: Any = None) -> Any:
        training = key is not None
        for layer, own in zip(work.layers, parameters, strict=True):
            if layer.kind == "dense":
                x = x.reshape(len(x), -1) @ own[0] + own[1]
            elif layer.kind == "conv":
                x = jax.lax.conv_general_dilated(x, own[0], (1,), "SAME", dimension_numbers=("NWC", "WIO", "NWC"))
                x += own[1]
            elif layer.kind == "batchnorm":
                mean, variance = (x.mean((0, 1)), x.var((0, 1))) if training else layer.arrays[2:]
                x = (x - mean) * jax.lax.rsqrt(variance + NORM_EPSILON) * own[0] + own[1]
            elif layer.kind == "conv2d":
                x = jax.lax.conv_general_dilated(
                    x[..., None], own[0], (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
                )
                x = (x + own[1]).reshape(*x.shape[:2], -1)
            elif layer.kind == "bigru":
                x = x.swapaxes(0, 1)
                x = jnp.concatenate([gru(own[:4], x, False), gru(own[4:], x, True)], -1).swapaxes(0, 1)
            elif layer.kind == "layernorm":
                x = jax.nn.standardize(x, epsilon=LAYER_NORM_EPSILON) * own[0] + own[1]
            elif layer.kind == "dropout":
                if training:
                    key, fresh = jax.random.split(key)
                    x = x * jax.random.bernoulli(fresh, 1 - layer.rate, x.shape) / (1 - layer.rate)
            elif layer.kind == "gelu":
                x = jax.nn.gelu(x, approximate=False)
            elif layer.kind == "avgpool":
                x = x.reshape(len(x), -1, *layer.sizes, x.shape[2]).mean(2)
            else:
                x = getattr(jax.nn, layer.kind)(x)
        return x

    # Inside one loop, XLA's convolutions are many times slower.
    compiled = compiled and all(layer.kind != "conv" for layer in work.layers)
    adam = optax.adam(RATE)

    def step(state: Any, rows: Any, traces: Any, labels: Any) -> Any:
        def loss(parameters: Any) -> Any:
            out = logits(parameters, traces[rows], jax.random.key(rows[0], impl="rbg"))
            return optax.softmax_cross_entropy_with_integer_labels(out, labels[rows]).mean()

        updates, moments = adam.update(jax.grad(loss)(state[0]), state[1])
        return optax.apply_updates(state[0], updates), moments

    def loop(state: Any, order: Any, traces: Any, labels: Any) -> Any:
        return jax.lax.scan(lambda state, rows: (step(state, rows, traces, labels), None), state, order)[0]

    advance = jax.jit(loop if compiled else step, donate_argnums=0)
    start = [
        [jnp.array(array) for array in layer.arrays[: 2 if layer.kind == "batchnorm" else None]]
        for layer in work.layers
    ]
    state = (start, adam.init(start))
    data = jnp.asarray(work.traces), jnp.asarray(work.labels)
    random = np.random.default_rng(0)

    def train() -> None:
        nonlocal state
        order = random.permutation(len(work.traces)).reshape(-1, work.batch)
        for rows in [order] if compiled else order:
            state = advance(state, rows, *data)
        jax.block_until_ready(state)

    return train, lambda traces: np.asarray(logits(state[0], traces))
