import gzip
import struct
from pathlib import Path

import h5py
import numpy as np
import onnx
import pytest
import torch
from torch import nn

from frameworks import predicted, run_onnx, save_onnx, shaken
from harness import SBOX, capture, refusal, result, weight

TRACES = np.random.default_rng(1).normal(size=(20, 41)).astype(np.float32)


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, values):
        return self.function(values)


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.gru = nn.GRU(3, 4, 2, batch_first=True, bidirectional=True)

    def forward(self, values):
        return self.gru(values.transpose(1, 2))[0]


def with_channel():
    return Apply(lambda values: values.view(values.size(0), 1, -1))


NETWORKS = {
    "mlp": lambda: [
        Apply(lambda x: (x - 0.5) / 3),
        nn.Linear(41, 7),
        nn.BatchNorm1d(7),
        nn.SiLU(),
        nn.Dropout(),
        nn.Linear(7, 256),
        nn.LogSoftmax(1),
    ],
    "cnn": lambda: [
        with_channel(),
        nn.Conv1d(1, 3, 5, 2, 2),
        nn.SELU(),
        nn.BatchNorm1d(3),
        nn.AvgPool1d(4),
        nn.Conv1d(3, 2, 2, dilation=2),
        nn.LeakyReLU(0.2),
        nn.Flatten(),
        nn.Linear(6, 9),
    ],
    "global": lambda: [
        nn.Unflatten(1, (1, 41)),
        nn.Conv1d(1, 4, 4, padding="same"),
        nn.GELU(),
        nn.MaxPool1d(3),
        nn.AdaptiveAvgPool1d(1),
        nn.Flatten(),
        nn.Linear(4, 9),
        nn.Softmax(1),
    ],
    "gru": lambda: [
        with_channel(),
        nn.Conv1d(1, 3, 8, 8),
        Recurrent(),
        nn.LayerNorm(8),
        nn.Linear(8, 5),
        nn.ELU(),
        Apply(lambda x: x.mean(1)),
        nn.Linear(5, 9),
    ],
}
FREE_BATCH = {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}}


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("options", [{}, FREE_BATCH, {"dynamo": True}], ids=["fixed", "free", "dynamo"])
def test_pytorchs_networks_match(name, options):
    network = shaken(nn.Sequential(*NETWORKS[name]()))
    result("model", "import", save_onnx(network, TRACES[:2], **options), "--byte", 2, "--out", "model.h5")
    with torch.no_grad():
        expected = network(torch.tensor(TRACES))
    expected = (expected if name == "global" else expected.softmax(1)).numpy()
    assert predicted("model.h5", TRACES) == pytest.approx(expected, abs=1e-5)
    # And out again, and back.
    result("model", "export", "model.h5", "--out", "again.onnx")
    assert run_onnx("again.onnx", TRACES)["byte_2"] == pytest.approx(expected, abs=1e-5)
    result("model", "import", "again.onnx", "--out", "back.h5")
    assert predicted("back.h5", TRACES) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("layer", "words"),
    [
        (nn.Softplus(), "Softplus"),
        (Apply(lambda x: x + x.relu()), "other inputs"),
        (nn.Conv1d(2, 2, 1, groups=2), "groups"),
        (nn.MaxPool1d(3, 1, 1), "stride"),
        (Apply(lambda x: x.reshape(-1, 41, 2).transpose(1, 2)), "other channels"),
    ],
)
def test_an_unsupported_layer_is_named(layer, words):
    network = nn.Sequential(
        with_channel(), nn.Conv1d(1, 2, 1), layer, nn.Conv1d(2, 2, 1), nn.Flatten(), nn.Linear(82, 9)
    )
    assert words in refusal("model", "import", save_onnx(network.eval(), TRACES[:1]), "--out", "model.h5")


def test_weights_in_a_second_file_must_be_whole_and_beside_the_model():
    model = onnx.load(save_onnx(nn.Linear(41, 9), TRACES[:1]))
    onnx.save(model, "split.onnx", save_as_external_data=True, location="weights.bin")
    result("model", "import", "split.onnx", "--out", "model.h5")
    Path("weights.bin").write_bytes(b"short")
    assert "weights.bin" in refusal("model", "import", "split.onnx", "--out", "model.h5")
    Path("split.onnx").write_bytes(Path("split.onnx").read_bytes().replace(b"weights.bin", b"../else.bin"))
    assert "outside its folder" in refusal("model", "import", "split.onnx", "--out", "model.h5")
    Path("cut.onnx").write_bytes(Path("network.onnx").read_bytes()[:900])
    assert "cut short" in refusal("model", "import", "cut.onnx", "--out", "model.h5")


@pytest.mark.parametrize(
    "options",
    [
        (),
        ("--leakage", "sbox-id", "--effort", 0),
        ("--network", "avgpool(2) conv(3,4,2) gelu batchnorm maxpool(3) bigru(3) layernorm dropout(0.1) avgpool(2)"),
        ("--window", "0:9,14:30", "--transform", "lowpass(0.2) scale(3) standardise average(2) pca(6)"),
        ("--transform", "highpass(0.05) smooth(2) resample(0.7) poi(8)", "--leakage", "sbox-hw"),
        ("--transform", "bandstop(0.2,0.3) resample(1.5)", "--network", "ascad", "--loss", "cer"),
    ],
)
def test_onnx_runtime_agrees_with_an_exported_model(options):
    made = capture(900)
    result("profile", made.save("traces.ets"), "--byte", "1,2", "--epochs", 2, *options, "--out", "model.h5")
    result("model", "export", "model.h5", "--out", "model.onnx")
    onnx.checker.check_model("model.onnx", full_check=True)
    theirs = run_onnx("model.onnx", made.traces[:50])
    assert np.stack([theirs["byte_1"], theirs["byte_2"]], 1) == pytest.approx(
        predicted("model.h5", made.traces[:50]), abs=1e-4
    )
    result("model", "export", "model.h5", "--byte", 2, "--out", "model.onnx")
    assert list(run_onnx("model.onnx", made.traces[:1])) == ["byte_2"]


def test_shares_are_exported_too():
    masks = np.random.default_rng(5).integers(0, 256, (2000, 1), np.uint8)
    made = capture(2000, lambda text, _, key: weight(np.hstack([masks, SBOX[text[:, :1] ^ key[:, :1]] ^ masks])))
    np.save("masks.npy", masks)
    aim = ("--field", "masks=masks.npy", "--mask", "masks[0]", "--byte", 0, "--effort", 0)
    result("profile", made.save("traces.ets"), *aim, "--out", "model.h5")
    result("model", "export", "model.h5", "--out", "model.onnx")
    assert run_onnx("model.onnx", made.traces)["byte_0"] == pytest.approx(predicted("model.h5", made.traces), abs=1e-5)


@pytest.mark.parametrize("step", ["abs", "normalise", "products(0:3,4:6)", "align"])
def test_a_transform_that_is_not_affine_is_named(step):
    result(
        "profile", capture().save("traces.ets"), "--byte", 0, "--effort", 0, "--transform", step, "--out", "model.h5"
    )
    assert f"transform {step}" in refusal("model", "export", "model.h5", "--out", "model.onnx")
    assert not Path("model.onnx").exists()


def write_idx(path, array):
    with gzip.open(path, "wb") as file:
        file.write(struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape) + array.tobytes())


@pytest.mark.parametrize("flat", [False, True])
def test_an_operators_network_is_the_victim(flat):
    random = np.random.default_rng(0)
    labels = random.integers(0, 4, 3000).astype(np.uint8)
    images = random.integers(0, 90, (3000, 12, 12)).astype(np.uint8)
    for image, label in zip(images, labels, strict=True):
        image[2 * label + 2, 2:10] = 255
    write_idx("own-images-idx3.gz", images)
    write_idx("own-labels-idx1.gz", labels)
    torch.manual_seed(0)
    body = [nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(100, 4)]
    network = nn.Sequential(*([nn.Linear(144, 8), nn.ReLU(), nn.Linear(8, 4)] if flat else body))
    shades = torch.tensor(images / 255, dtype=torch.float32)[:, None]
    inputs = ((shades.flatten(1) if flat else shades) - 0.3) / 0.2
    optimiser = torch.optim.Adam(network.parameters(), 0.01)
    for _ in range(40):
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(inputs[:300]), torch.tensor(labels[:300]).long()).backward()
        optimiser.step()
    own = ("--images", "own-images-idx3.gz")
    save_onnx(network.eval(), inputs[:1])
    assert "--images" in refusal("model", "import", "network.onnx", "--victim", "--out", "victim.h5")
    victim = result("model", "import", "network.onnx", *own, "--mean", 0.3, "--deviation", 0.2, "--out", "victim.h5")
    assert victim["accuracy"] > 0.98
    result("model", "export", "victim.h5", "--out", "victim.onnx")
    expected = network(inputs[:30]).softmax(1).detach().numpy()
    assert run_onnx("victim.onnx", shades[:30])["probabilities"] == pytest.approx(expected, abs=1e-4)

    made = result("simulate", "accelerator", "--victim", "victim.h5", *own, "--queries", 90, "--out", "own.ets")
    assert "1 clean victim" in made["simulation"]
    result("simulate", "accelerator", "--victim", "victim.onnx", *own, "--queries", 90, "--out", "same.ets")
    with h5py.File("own.ets") as first, h5py.File("same.ets") as second:
        assert np.array_equal(first["traces"], second["traces"])
    assert (
        result("guard", "queries", "victim.onnx", *own, "--queries", 45, "--out", "queries")["victim_accuracy"] > 0.98
    )
