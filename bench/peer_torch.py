"""PyTorch with its fused Adam; compiled, the loss goes through torch.compile."""

from typing import Any

import torch
from torch import nn

from peer import Peer
from workload import LAYER_NORM_EPSILON, NORM_EPSILON, RATE, Floats, Layer, Workload


def around(module: Any, call: Any) -> Any:
    """A module that runs call(module, x), for those that want another layout than [trace][channel][sample]."""
    outer = nn.Sequential(module)
    outer.forward = lambda x: call(module, x)
    return outer


def bidirectional_gru(arrays: list[Any]) -> Any:
    module = nn.GRU(len(arrays[0]), len(arrays[2]), batch_first=True, bidirectional=True)
    names = [f"{part}_l0{way}" for way in ("", "_reverse") for part in ("weight_ih", "bias_ih", "weight_hh", "bias_hh")]
    module.load_state_dict({name: array.t() for name, array in zip(names, arrays, strict=True)})
    return around(module, lambda gru, x: gru(x.mT)[0].mT)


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
    elif layer.kind == "conv2d":
        module = nn.Conv2d(1, *layer.sizes[:2], padding="same")
        arrays[0] = arrays[0].permute(3, 2, 1, 0)
    elif layer.kind == "layernorm":
        module = nn.LayerNorm(channels, eps=LAYER_NORM_EPSILON)
    elif layer.kind == "bigru":
        return [bidirectional_gru(arrays)]
    elif layer.kind == "dropout":
        return [nn.Dropout(layer.rate)]
    else:
        return [{"avgpool": nn.AvgPool1d, "gelu": nn.GELU, "relu": nn.ReLU, "selu": nn.SELU}[layer.kind](*layer.sizes)]
    module.load_state_dict(dict(zip(names, arrays, strict=False)), strict=False)
    if layer.kind == "conv2d":
        return [around(module, lambda conv, x: conv(x[:, None]).transpose(1, 2).flatten(1, 2))]
    if layer.kind == "layernorm":
        return [around(module, lambda norm, x: norm(x.mT).mT)]
    return [nn.Flatten(), module] if layer.kind == "dense" else [module]


def build(work: Workload, compiled: bool) -> Peer:
    model, channels = nn.Sequential(), work.traces.shape[2]
    for layer in work.layers:
        model.extend(modules_of(layer, channels))
        if layer.kind in ("dense", "conv", "conv2d", "bigru"):
            channels = layer.sizes[0] * {"conv2d": channels, "bigru": 2}.get(layer.kind, 1)
    adam = torch.optim.Adam(model.parameters(), RATE, fused=True)
    traces, labels = torch.from_numpy(work.traces).mT.contiguous(), torch.from_numpy(work.labels).long()

    def plain_loss(batch: Any, truth: Any) -> Any:
        return nn.functional.cross_entropy(model(batch), truth)

    loss = torch.compile(plain_loss) if compiled else plain_loss

    def train() -> None:
        model.train()
        for rows in torch.randperm(len(traces)).view(-1, work.batch):
            adam.zero_grad()
            loss(traces[rows], labels[rows]).backward()
            adam.step()

    def predict(batch: Floats) -> Any:
        with torch.inference_mode():
            return model.eval()(torch.from_numpy(batch).mT).numpy()

    return train, predict
