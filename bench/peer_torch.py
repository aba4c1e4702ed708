"""PyTorch with its fused Adam; compiled, the loss goes through torch.compile."""

from typing import Any

import torch
from torch import nn

from peer import Peer
from workload import BATCH, NORM_EPSILON, RATE, Floats, Layer, Workload


def modules_of(layer: Layer, channels: int) -> list[Any]:
    arrays = [torch.from_numpy(array.copy()) for array in layer.arrays]
    names = ["weight", "bias", "running_mean", "running_var"]
    if layer.kind == "dense":
        module = nn.Linear(*arrays[0].shape)
        # PyTorch flattens channel by channel.
        arrays[0] = arrays[0].unflatten(0, (-1, channels)).permute(2, 1, 0).flatten(1)
    elif layer.kind == "conv":
        module = nn.Conv1d(channels, *layer.sizes, padding="same")
        arrays[0] = arrays[0].permute(2, 1, 0)
    elif layer.kind == "batchnorm":
        module = nn.BatchNorm1d(channels, eps=NORM_EPSILON)
    else:
        return [{"avgpool": nn.AvgPool1d, "relu": nn.ReLU, "selu": nn.SELU}[layer.kind](*layer.sizes)]
    module.load_state_dict(dict(zip(names, arrays, strict=False)), strict=False)
    return [nn.Flatten(), module] if layer.kind == "dense" else [module]


def build(work: Workload, compiled: bool) -> Peer:
    model, channels = nn.Sequential(), 1
    for layer in work.layers:
        model.extend(modules_of(layer, channels))
        channels = layer.sizes[0] if layer.kind in ("dense", "conv") else channels
    adam = torch.optim.Adam(model.parameters(), RATE, fused=True)
    traces, labels = torch.from_numpy(work.traces).mT.contiguous(), torch.from_numpy(work.labels).long()

    def plain_loss(batch: Any, truth: Any) -> Any:
        return nn.functional.cross_entropy(model(batch), truth)

    loss = torch.compile(plain_loss) if compiled else plain_loss

    def train() -> None:
        model.train()
        for rows in torch.randperm(len(traces)).view(-1, BATCH):
            adam.zero_grad()
            loss(traces[rows], labels[rows]).backward()
            adam.step()

    def predict(batch: Floats) -> Any:
        with torch.no_grad():
            return model.eval()(torch.from_numpy(batch).mT).numpy()

    return train, predict
