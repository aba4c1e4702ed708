"""The simulator's options do what they say, as NumPy measures it."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from Crypto.Cipher import AES

from harness import KEY, SBOX, result, weight


def simulate(*options, traces=5000):
    result("simulate", "aes", "--traces", traces, *options, "--out", "set.ets")
    with h5py.File("set.ets") as file:
        return {"traces": file["traces"][:].astype(float)} | {k: v[:] for k, v in file["metadata"].items()}


def value(data, byte):
    return SBOX[data["plaintext"][:, byte] ^ data["key"][:, byte]]


def correlations(traces, values):
    centred, weights = traces - traces.mean(0), weight(values) - weight(values).mean()
    return abs(weights @ centred) / np.linalg.norm(weights) / np.linalg.norm(centred, axis=0)


@pytest.mark.parametrize("options", [(), ("--random-keys",), ("--key", KEY * 2)])
def test_ciphertexts_are_aes(options):
    data = simulate(*options)
    for key, plaintext, ciphertext in zip(
        *(data[name][::500] for name in ("key", "plaintext", "ciphertext")), strict=True
    ):
        assert AES.new(bytes(key), AES.MODE_ECB).encrypt(bytes(plaintext)) == bytes(ciphertext)
    assert len(np.unique(data["key"], axis=0)) == (5000 if "--random-keys" in options else 1)


def test_a_model_remembers_that_its_traces_were_simulated():
    np.savez("unmarked.npz", **simulate("--seed", 1, traces=100))
    simulate("--random-keys")
    result("profile", "set.ets", "--byte", 0, "--epochs", 2, "--out", "model.h5")
    found = result("attack", "model.h5", "unmarked.npz")
    assert (found["simulated"], found["notes"]) == (True, ["The model was profiled on simulated traces."])


def test_the_seed_alone_decides_the_file():
    contents = []
    for seed, threads in (1, 1), (1, 2), (2, 2):
        contents.append(simulate("--seed", seed, "--threads", threads, "--delay", 2)["traces"].tobytes())
    assert contents[0] == contents[1] != contents[2]
    assert result("info", "set.ets")["simulated"]
    assert [path.name for path in Path().iterdir()] == ["set.ets"]


@pytest.mark.parametrize("noise", [2, 8])
def test_noise_sets_the_correlation(noise):
    data = simulate("--byte", 4, "--noise", noise)
    signal = 2**2 * 2  # two counts a bit, and a weight's variance is 2
    assert correlations(data["traces"], value(data, 4)).max() == pytest.approx(
        (signal / (signal + noise**2)) ** 0.5, abs=0.03
    )
    assert correlations(data["traces"], value(data, 5)).max() < 0.2


def test_masking_leaks_each_share_and_not_the_value():
    data = simulate("--preset", "ascad")
    mask = data["masks"][:, 2]
    assert correlations(data["traces"], value(data, 2)).max() < 0.06
    assert correlations(data["traces"], mask).max() > 0.5
    assert correlations(data["traces"], value(data, 2) ^ mask).max() > 0.5


def test_the_recorded_shift_undoes_desynchronisation():
    data = simulate("--byte", 0, "--noise", 2, "--desync", 100)
    aligned = np.take_along_axis(data["traces"], data["desync"] + np.arange(300), 1)
    assert (data["desync"].min(), data["desync"].max()) == (0, 100)
    assert correlations(data["traces"], value(data, 0)).max() < 0.1
    assert correlations(aligned, value(data, 0)).max() > 0.78


def test_random_delays_hide_the_leak_from_one_sample_but_not_from_a_convolution():
    options = ("--preset", "aes-rd", "--samples", 1200, "--delay", 6, "--noise", 1, "--random-keys")
    data = simulate(*options, traces=10_000)
    assert correlations(data["traces"], value(data, 0)).max() < 0.1
    found = result("evaluate", "set.ets", "--byte", 0, "--network", "aes-rd", "--epochs", 12)
    assert (found["leakage_found"], found["simulated"], found["bytes"][0]["rank"]) == (True, True, 1)


@pytest.mark.parametrize(("preset", "traces", "samples"), [("ascad", 60_000, 700), ("aes-rd", 50_000, 3500)])
def test_presets_have_the_public_sets_shapes(preset, traces, samples):
    info = result("simulate", "aes", "--preset", preset, "--out", "set.ets")
    Path("set.ets").unlink()
    assert (info["traces"], info["samples"], info["dtype"]) == (traces, samples, "int8")


@pytest.mark.parametrize(
    ("leak", "leakage", "expected"),
    [("last-round", "last-round-hd", True), ("text", "sbox-hw", False), ("none", "sbox-hw", False)],
)
def test_each_kind_of_leak_gets_its_verdict(leak, leakage, expected):
    simulate("--leak", leak, "--noise", 2, "--samples", 140)
    assert result("evaluate", "set.ets", "--leakage", leakage, "--epochs", 10)["leakage_found"] == expected
