"""Whole training steps, through the command line, against PyTorch in float64.

A batch holds every training trace, so the shuffle cannot matter, and each epoch is one step.
"""

from math import comb

import numpy as np
import pytest
import torch
from torch.nn import functional

from harness import SBOX, capture, result, stored_model, weight

TRAINING, STEPS, RATE = 90, 10, 2e-3
ACTIVATIONS = ("relu", "leaky-relu", "elu", "selu", "gelu", "silu", "tanh", "sigmoid")


def pool(x, size, reduce):
    """The last window takes what is left over."""
    starts = range(0, x.shape[2] - min(size, x.shape[2]) + 1, size)
    return torch.stack([reduce(window, 2) for window in x.tensor_split(list(starts)[1:], 2)], 2)


def convolve(x, weights, bias, stride):
    taps, length = len(weights), x.shape[2]
    padding = max((-(-length // stride) - 1) * stride + taps - length, 0)
    return functional.conv1d(
        functional.pad(x, (padding // 2, padding - padding // 2)), weights.permute(2, 1, 0), bias, stride
    )


class Network:
    """Takes its arrays from the flat parameters the first time that it runs."""

    def __init__(self, description, parameters):
        self.terms, self.unused, self.arrays = description.split(), torch.tensor(parameters, dtype=torch.float64), []

    def __call__(self, x, training):
        known = iter(list(self.arrays))

        def take(*shape, learned=True):
            if (array := next(known, None)) is None:
                array, self.unused = self.unused.tensor_split([int(np.prod(shape))])
                self.arrays.append(array := array.reshape(shape).clone().requires_grad_(learned))
            return array

        for term in self.terms:
            kind, _, numbers = term.rstrip(")").partition("(")
            sizes, channels = [int(number) for number in numbers.split(",") if number], x.shape[1]
            if kind == "dense":
                x = functional.linear(x.mT.flatten(1), take(sizes[0], x[0].numel()), take(sizes[0]))[:, :, None]
            elif kind == "conv":
                x = convolve(x, take(sizes[1], channels, sizes[0]), take(sizes[0]), [*sizes, 1][2])
            elif kind == "batchnorm":
                learned, running = [take(channels) for _ in "ab"], [take(channels, learned=False) for _ in "ab"]
                x = functional.batch_norm(x, *running, *learned, training, eps=1e-3)
            elif kind == "conv2d":
                image = functional.conv2d(
                    x[:, None],
                    take(sizes[1], sizes[1], 1, sizes[0]).permute(3, 2, 1, 0),
                    take(sizes[0]),
                    padding=sizes[2],
                )
                x = image.transpose(1, 2).flatten(1, 2)
            elif kind == "layernorm":
                x = functional.layer_norm(x.mT, [channels], take(channels), take(channels)).mT
            elif kind == "bigru":
                gru = torch.nn.GRU(channels, sizes[0], batch_first=True, bidirectional=True).double()
                shapes = {"weight_ih": (channels, 3), "bias_ih": (3,), "weight_hh": (sizes[0], 3), "bias_hh": (3,)}
                arrays = {
                    f"{name}_l0{way}": take(*shape, sizes[0], 1).flatten(-3).t()
                    for way in ("", "_reverse")
                    for name, shape in shapes.items()
                }
                x = torch.func.functional_call(gru, arrays, x.mT)[0].mT
            elif kind in ACTIVATIONS:
                x = getattr(functional, kind.replace("-", "_"))(x)
            else:
                x = pool(x, [*sizes, x.shape[2]][0], torch.mean if kind == "avgpool" else torch.amax)
        return x[:, :, 0].log_softmax(1)


@pytest.mark.parametrize(
    ("network", "samples", "decay", "schedule", "classes"),
    [
        ("ascad", 701, 0, "constant", 9),
        ("ascad", 700, 0.5, "one-cycle", 256),
        ("aes-hd", 125, 0, "one-cycle", 9),
        ("aes-rd", 1500, 2, "constant", 9),
        ("ascad-desync50", 300, 0, "constant", 9),
        ("dense(200) tanh dense(200) elu dense(200) gelu", 1600, 1, "constant", 9),
        (" ".join(f"dense(12) {name}" for name in ACTIVATIONS), 32, 0.1, "constant", 9),
        ("conv(4,6,2) relu maxpool(3) conv(17,3) tanh batchnorm silu dense(8) tanh batchnorm", 65, 0, "constant", 9),
        ("conv(32,3) tanh avgpool(2) conv(64,11) tanh conv(40,8,2) tanh avgpool(4)", 70, 1, "constant", 9),
        ("conv2d(5,3,1) conv(9,1) layernorm gelu bigru(18) layernorm bigru(7) avgpool", 33, 1, "one-cycle", 9),
    ],
)
@pytest.mark.parametrize("kernels", ["avx512", "avx2", "portable"])
def test_steps_match(network, samples, decay, schedule, classes, kernels):
    data = capture(TRAINING + 10)
    data.traces = np.resize(data.traces.T, (samples, 100)).T + np.random.default_rng(0).normal(0, 5, (100, samples))
    leakage = "sbox-hw" if classes == 9 else "sbox-id"
    profile = (
        "profile",
        data.save("set.h5"),
        "--byte",
        0,
        "--network",
        network,
        "--leakage",
        leakage,
        "--batch-size",
        TRAINING,
        "--kernels",
        kernels,
    )
    result(*profile, "--epochs", 1, "--learning-rate", 1e-12, "--out", "start.h5")
    result(
        *profile,
        "--epochs",
        STEPS,
        "--learning-rate",
        RATE,
        "--weight-decay",
        decay,
        "--schedule",
        schedule,
        "--out",
        "end.h5",
    )
    start, end = stored_model("start.h5"), stored_model("end.h5")

    fitted = data.traces[:TRAINING]
    x = torch.tensor((data.traces - fitted.mean(0)) / fitted.std(0))[:, None]
    values = SBOX[data.plaintext[:, 0] ^ data.key[:, 0]]
    y = torch.tensor(weight(values) if classes == 9 else values.astype(int))
    prior = torch.tensor([comb(8, n) for n in range(9)] if classes == 9 else [1] * 256) / 256
    model = Network(f"{start['network']} dense({classes})", start["parameters"])
    model(x, training=False)
    assert len(model.unused) == 0
    running = [array for array in model.arrays if not array.requires_grad]
    for i, array in enumerate(running):  # the step at a rate of nothing still moved these
        array.fill_(i % 2)
    learned = [array for array in model.arrays if array.requires_grad]
    adam = torch.optim.AdamW([{"params": array, "weight_decay": decay * (array.dim() == 2)} for array in learned])

    for step in range(STEPS):
        cycle = np.interp(step / STEPS, [0, 0.4, 0.8, 1], [0.1, 1, 0.1, 0.001])
        for group in adam.param_groups:
            group["lr"] = RATE * (cycle if schedule == "one-cycle" else 1)
        adam.zero_grad()
        loss = functional.nll_loss(model(x[:TRAINING], training=True), y[:TRAINING])
        loss.backward()
        adam.step()
        with torch.no_grad():
            log_q = model(x[TRAINING:], training=False)
        expected = {
            "training_loss": loss.item(),
            "validation_loss": functional.nll_loss(log_q, y[TRAINING:]).item(),
            "kl_divergence": (prior * (prior.log() - log_q)).sum(1).mean().item(),  # equation 7
        }
        assert {name: end["history"][name][step] for name in expected} == pytest.approx(expected, abs=5e-4)
        if step + 1 == end["best_epoch"]:
            error = abs(torch.cat([array.detach().flatten() for array in model.arrays]).numpy() - end["parameters"])
            # Adam turns the rounding of a gradient near zero into a whole step, so a few weights stray.
            assert np.quantile(error, 0.99) < RATE / 50
