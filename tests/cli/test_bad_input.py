"""Bad input gets one line with the file, the cause and the remedy."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import KEY, QUICK, capture, refusal, result, run

DATA = capture(200)
TRS = b"\x41\x04\xc8\0\0\0\x42\x04\x20\0\0\0\x43\x01\x02\x44\x02\x10\0\x5f\0"
TRS += np.hstack([DATA.plaintext, DATA.traces.view("u1")]).tobytes()


def changed(array, index, value, dtype=float):
    array = array.astype(dtype)
    array[index] = value
    return array


def save_in_each_format():
    np.save("set.npy", DATA.traces)
    np.savez("set.npz", **DATA.arrays())
    DATA.save("set.h5")
    Path("set.trs").write_bytes(TRS)


@pytest.mark.parametrize("name", ["set.npy", "set.npz", "set.h5", "set.trs"])
@pytest.mark.parametrize("kept", [9, 20, 100, 5000, -1])
def test_a_truncated_file(name, kept):
    save_in_each_format()
    Path(name).write_bytes(Path(name).read_bytes()[:kept])
    line = refusal("info", name)
    assert name in line
    assert "truncated" in line


@pytest.mark.parametrize("name", ["set.npy", "set.npz", "set.h5", "set.trs"])
def test_a_damaged_header_never_crashes(name):
    save_in_each_format()
    original, random = np.fromfile(name, "u1"), np.random.default_rng(0)
    for _ in range(40):
        reach = 2000 if name == "set.h5" else 130
        changed(original, random.integers(0, reach, 2), random.integers(0, 256, 2), "u1").tofile(name)
        done = run("info", name)
        assert (done.returncode, done.stderr.count("\n")) in [(0, 0), (1, 1)], done.stderr


@pytest.mark.parametrize("count", [0, 150, 201, 2**31 - 1])
def test_a_count_that_is_not_the_files(count):
    Path("set.trs").write_bytes(TRS[:2] + count.to_bytes(4, "little") + TRS[6:])
    line = refusal("info", "set.trs")
    assert f"counts {count} rows" in line
    assert "200" in line


@pytest.mark.parametrize("shape", [(10**15, 700), (700, 10**15), (2**63, 2**63)])
def test_a_header_that_claims_the_world(shape):
    with open("set.npy", "wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": shape})
    assert str(max(shape)) in refusal("info", "set.npy")


@pytest.mark.parametrize("chunks", [None, (50, 32)])
def test_rows_that_were_never_written_are_not_invented(chunks):
    with h5py.File("set.h5", "w") as file:
        traces = file.create_dataset("traces", (10**8, 32), "i2", chunks=chunks)
        if chunks:
            traces[:200] = DATA.traces
    assert "not all of them were written" in refusal("info", "set.h5")


def test_traces_of_unequal_length():
    ragged = np.array([np.zeros(3, "i2"), np.zeros(4, "i2")], object)
    np.save("set.npy", ragged)
    with h5py.File("set.h5", "w") as file:
        file.create_dataset("traces", data=ragged, dtype=h5py.vlen_dtype("i2"))
    assert "crop or pad" in refusal("info", "set.npy")
    assert "crop or pad" in refusal("info", "set.h5")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"traces": changed(DATA.traces, (17, 5), np.nan)}, "trace 17, sample 5 (counting from 0) is NaN"),
        ({"traces": np.tile(DATA.traces[0], (200, 1))}, "all the same"),
        ({"traces": np.ones((200, 32))}, "160 flat from end to end"),
        ({"traces": changed(DATA.traces, slice(160, None), 0)}, "40 flat from end to end, starting at number 160"),
        ({"plaintext": np.array(["sixteen letters!"] * 200, "S16")}, "row 0 has 'sixteen'"),
        ({"traces": DATA.traces.reshape(200, 2, 16)}, "save one channel"),
        ({"traces": np.zeros((0, 32))}, "is empty"),
        ({"traces": None}, "named 'traces'"),
        ({"plaintext": DATA.plaintext[:199]}, "199 plaintexts for 200 traces"),
        ({"plaintext": DATA.plaintext[:, :8]}, "8 bytes"),
        ({"plaintext": changed(DATA.plaintext, (150, 3), 300)}, "row 150 (counting from 0) holds 300"),
        ({"plaintext": changed(DATA.plaintext, (9, 3), 0.5)}, "holds 0.5"),
        ({"plaintext": np.zeros((200, 16), "u1")}, "same plaintext"),
        ({"plaintext": None, "ciphertext": None}, "--plaintexts FILE"),
        ({"key": None}, "--key HEX"),
        ({"key": DATA.key[:, :5]}, "5 bytes"),
        ({name: array[:20] for name, array in DATA.arrays().items()}, "too few"),
    ],
)
@pytest.mark.parametrize("name", ["set.npz", "set.h5"])
def test_faults_in_the_data(changes, words, name):
    arrays = {field: array for field, array in (DATA.arrays() | changes).items() if array is not None}
    np.savez("set.npz", **arrays)
    with h5py.File("set.h5", "w") as file:
        file.update(arrays)
    line = refusal("evaluate", name, *QUICK)
    assert name in line
    assert words in line
    assert sorted(path.name for path in Path().iterdir()) == ["set.h5", "set.npz"]


def test_a_side_file_of_another_length_is_named():
    np.save("texts.npy", DATA.plaintext[:150])
    line = refusal("info", DATA.save("set.h5"), "--plaintexts", "texts.npy")
    assert "texts.npy: has 150 plaintexts for 200 traces in set.h5" in line


def test_paths_that_are_not_trace_files():
    Path("empty.trs").touch()
    Path("notes.bin").write_bytes(bytes(range(50)))
    Path("folder").mkdir()
    assert "No such file" in refusal("info", "absent\nname.trs")
    assert "is empty" in refusal("info", "empty.trs")
    assert "folder with no trace files" in refusal("info", "folder")
    assert "not in a format" in refusal("info", "notes.bin")


def test_options_that_do_not_fit_the_file():
    assert "lower --attack-traces" in refusal("evaluate", DATA.save("set.h5"), "--attack-traces", 200)
    assert "leave out --key" in refusal("evaluate", capture(key=None).save("varying.h5"), "--key", KEY)
    assert "--ciphertexts" in refusal("evaluate", DATA.save("set.h5", "ciphertext"), "--leakage", "last-round-hd")


@pytest.mark.parametrize(
    "arguments",
    [
        (),
        ("nonsense",),
        ("evaluate",),
        ("simulate",),
        ("profile", "set.h5"),
        ("evaluate", "set.h5", "--key", "2b7e"),
        ("evaluate", "set.h5", "--byte", "16"),
        ("evaluate", "set.h5", "--byte", ""),
        ("evaluate", "set.h5", "--epochs", "-1"),
        ("evaluate", "set.h5", "--attack-traces", "2.5"),
        ("evaluate", "set.h5", "--learning-rate", "nan"),
        ("evaluate", "set.h5", "--leakage", "hw"),
        ("evaluate", "set.h5", "--network", "dense(10"),
        ("simulate", "aes", "--samples", "10", "--out", "set.h5"),
    ],
)
def test_wrong_usage_exits_with_2(arguments):
    assert refusal(*arguments, status=2).startswith("sidelight: ")


def test_numbers_are_decimal_as_people_write_them():
    assert result("simulate", "aes", "--traces", "1,200", "--samples", "0100", "--out", "set.ets")["traces"] == 1200
    assert result("info", "set.ets")["samples"] == 100


def test_models_that_cannot_be_used():
    result("profile", DATA.save("set.h5"), "--byte", 1, "--epochs", 1, "--out", "model.h5")
    np.savez("longer.npz", **DATA.arrays() | {"traces": np.tile(DATA.traces, 2)})
    with h5py.File(shutil.copy("model.h5", "later.h5"), "a") as file:
        file.attrs["sidelight_format_version"] = 2
    Path("cut.h5").write_bytes(Path("model.h5").read_bytes()[:-100])
    assert "set.h5: is not a Sidelight model" in refusal("attack", "set.h5", "model.h5")
    assert "upgrade Sidelight" in refusal("attack", "later.h5", "set.h5")
    assert "truncated" in refusal("attack", "cut.h5", "set.h5")
    assert "64 samples and the model takes 32" in refusal("attack", "model.h5", "longer.npz")
    assert "nothing for key byte 2" in refusal("attack", "model.h5", "set.h5", "--byte", 2)
