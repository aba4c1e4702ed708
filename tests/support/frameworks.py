"""Other people's networks, made by their own frameworks."""

import os
import warnings

import numpy as np
import onnxruntime
import torch

from harness import result

os.environ["KERAS_BACKEND"] = "torch"


def shaken(network):
    """With every weight and running statistic off its starting value, and ready to predict."""
    torch.manual_seed(0)
    for name, values in network.state_dict().items():
        if values.is_floating_point():
            values.copy_(
                values.abs() + torch.rand_like(values) if "var" in name else values + 0.1 * torch.randn_like(values)
            )
    return network.eval()


def save_onnx(network, example, path="network.onnx", **options):
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(network, (torch.as_tensor(example),), path, **{"dynamo": False, "verbose": False} | options)
    return path


def run_onnx(path, rows):
    session = onnxruntime.InferenceSession(path)
    outputs = session.run(None, {session.get_inputs()[0].name: np.asarray(rows, np.float32)})
    return {output.name: values for output, values in zip(session.get_outputs(), outputs, strict=True)}


def predicted(model, traces):
    np.save("predicted-from.npy", traces)
    result("model", "predict", model, "predicted-from.npy", "--out", "predicted.npy")
    probabilities = np.load("predicted.npy")
    os.remove("predicted.npy")
    return probabilities
