"""What `convert` writes holds every value, for Sidelight and for other readers."""

from pathlib import Path

import estraces
import h5py
import numpy as np
import pytest
import trsfile

from harness import KEY, capture, refusal, result, stored

TYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]


def random_set(seed):
    random = np.random.default_rng(seed)
    dtype, count = np.dtype(TYPES[seed % len(TYPES)]), int(random.integers(1, 70))
    shape = count, int(random.choice([1, 2, 17, 500, 40_000]))
    if dtype.kind == "f":
        traces = random.standard_normal(shape).astype("f4").astype(dtype)
    else:
        limits = np.iinfo(dtype)
        traces = random.integers(max(limits.min, -(2**31)), min(limits.max, 2**31 - 1), shape, dtype, endpoint=True)
    return {
        "traces": traces,
        "plaintext": random.integers(0, 256, (count, 16), "u1"),
        "key": random.integers(0, 256, (count, 32), "u1"),
        "position": random.standard_normal((count, 2)),
        "counter": random.integers(0, 2**32, (count, 1), "u4"),
        "label": random.choice(["fixed", "zufällig"], count),
    }


@pytest.mark.parametrize("seed", range(22))
def test_any_chain_of_formats_keeps_every_value(seed):
    arrays, source = random_set(seed), "set.npz"
    np.savez(source, **arrays)
    for extension in np.random.default_rng(seed).permutation(["ets", "trs", "npy"]):
        result("convert", source, "--out", source := f"copy.{extension}")
    found = stored(source)
    assert [name.decode() for name in found.pop("label")] == arrays.pop("label").tolist()
    assert {name: array.tolist() for name, array in found.items()} == {name: a.tolist() for name, a in arrays.items()}


def test_other_tools_read_what_is_written():
    data = capture(50)
    np.savez("set.npz", **data.arrays("key"))
    for extension in "ets", "trs", "npy":
        result("convert", "set.npz", "--key", KEY, "--out", f"copy.{extension}")
    with trsfile.open("copy.trs") as file:
        assert np.array_equal([trace.samples for trace in file], data.traces)
        for name, array in ("INPUT", data.plaintext), ("OUTPUT", data.ciphertext), ("KEY", data.key):
            assert np.array_equal([trace.parameters[name].value for trace in file], array)
    assert np.array_equal(estraces.read_ths_from_trs_file("copy.trs", {}, dtype="int16").samples[:], data.traces)
    ets = estraces.read_ths_from_ets_file("copy.ets")
    assert np.array_equal(ets.samples[:], data.traces)
    assert np.array_equal(ets.plaintext, data.plaintext)
    assert np.array_equal(np.load("copy.npy"), data.traces)
    assert np.array_equal(np.load("copy.key.npy"), data.key)


@pytest.mark.parametrize("extension", ["ets", "trs", "npy"])
def test_groups_origin_and_transforms_are_remembered(extension):
    with h5py.File("set.h5", "w") as file:
        for group, data in ("Profiling_traces", capture(30, key=None)), ("Attack_traces", capture(12)):
            file.create_group(group).update(data.arrays())
        file.attrs["simulated"] = "by a test"
    result("convert", "set.h5", "--window", "4:20", "--out", f"copy.{extension}")
    info = result("info", f"copy.{extension}")
    assert (info["traces"], info["attack_traces"], info["samples"]) == (42, 12, 16)
    assert (info["key"], info["attack_key"], info["simulation"]) == ("varies", KEY, "by a test")
    assert "window(4:20)" in info["notes"][0]


def test_nothing_is_rounded_unasked_and_nothing_is_overwritten():
    np.save("set.npy", np.full((5, 3), 200.1))
    assert "200.1, which float32 cannot hold" in refusal("convert", "set.npy", "--out", "set.trs")
    assert "int8 cannot hold" in refusal("convert", "set.npy", "--as", "int8", "--out", "set.trs")
    assert not Path("set.trs").exists()
    assert result("convert", "set.npy", "--as", "float32", "--out", "set.trs")["dtype"] == "float32"
    assert "will not be overwritten" in refusal("convert", "set.npy", "--as", "int16", "--out", "set.trs")
    assert "end it in .ets" in refusal("convert", "set.npy", "--out", "set.mat", status=2)
    Path("scope.csv").write_text("1,2,3\n")
    assert "will not be overwritten" in refusal("info", "set.npy", "--out", "scope.csv")
