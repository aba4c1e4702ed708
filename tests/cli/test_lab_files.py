"""Folders, projects, scopes' own files and bare samples."""

import shutil
import struct
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from harness import capture, refusal, result, stored

DATA = capture(120)


def save_folder(numbers, rows=120):
    Path("run/Traces").mkdir(parents=True)
    for number in numbers:
        savemat(f"run/Traces/Trace ({number}).mat", {"A": DATA.traces[number - 1][:, None], "Length": 32}, format="4")
    Path("run/pText.txt").write_text("".join(bytes(row).hex() + "\n" for row in DATA.plaintext[:rows]))


def test_a_folder_is_read_in_numeric_order_with_its_texts():
    save_folder(range(1, 121))
    Path("run/Traces/.DS_Store").write_bytes(b"\0")
    Path("run/Traces/notes.txt").write_text("probe on pin 4")
    found = stored("run/")
    assert np.array_equal(found["traces"], DATA.traces)
    assert np.array_equal(found["plaintext"], DATA.plaintext)


def test_a_missing_file_does_not_shift_the_texts():
    numbers = np.array([1, 2, 3, 5, 10, 11])
    save_folder(numbers)
    assert np.array_equal(stored("run")["plaintext"], DATA.plaintext[numbers - 1])
    Path("run/Traces/Trace (1).mat").unlink()
    assert "numbered from 2 to 11" in refusal("info", "run")


@pytest.mark.parametrize(
    "names", [("C1-1", "C1-2", "C2-1", "C2-2"), ("t1", "t2", "t3", "t2 - Copy"), ("t", "t1", "t2")]
)
def test_a_folder_of_several_captures_is_refused(names):
    for name in names:
        np.save(name, DATA.traces[0])
    assert "may not be one capture" in refusal("info", ".")


def test_batches_keep_their_fields_and_unequal_ones_are_named():
    for number, rows in enumerate(np.array_split(np.arange(120), 11)):
        arrays = {name: array[rows] for name, array in DATA.arrays().items()}
        np.savez(f"batch{number}", **arrays | {"traces": arrays["traces"].astype("f4" if number == 3 else "i2")})
    found = stored("batch*.npz")
    assert all(np.array_equal(found[name], array) for name, array in DATA.arrays().items())
    np.savez("batch11", traces=DATA.traces[0], plaintext=DATA.plaintext[0], key=DATA.key[0])
    assert "batch11.npz: lacks the ciphertexts" in refusal("info", "batch*.npz")
    np.savez("batch11", **DATA.arrays() | {"traces": DATA.traces[:, :30]})
    assert "batch11.npz: has 30 samples, and batch0.npz has 32" in refusal("info", "batch*.npz")
    assert result("info", "batch*.npz", "--samples", 30)["traces"] == 240


@pytest.mark.parametrize(("name", "dtype"), [("int16", "<i2"), ("int16be", ">i2"), (">f4", ">f4"), ("uint8", "u1")])
def test_bare_samples(name, dtype):
    Path("set.bin").write_bytes(b"head" + DATA.traces.astype(dtype).tobytes())
    assert np.array_equal(stored("set.bin", "--dtype", name, "--samples", 32, "--skip", 4)["traces"], DATA.traces)
    assert "4 left over" in refusal("info", "set.bin", "--dtype", name, "--samples", 32)


def lecroy(counts, order, prefix=b"#9000000000"):
    head = bytearray(b"WAVEDESC".ljust(16, b"\0") + b"LECROY_2_3".ljust(330, b"\0"))
    times = bytes(16 * len(counts))
    for place, form, value in (
        *((32, "h", counts.itemsize - 1), (34, "h", order == "<"), (36, "i", 346), (48, "i", len(times))),
        *((60, "i", counts.nbytes), (116, "i", counts.size), (144, "i", len(counts)), (156, "f", 0.25), (160, "f", 3)),
    ):
        struct.pack_into(order + form, head, place, value)
    return prefix + head + times + counts.astype(counts.dtype.newbyteorder(order)).tobytes()


@pytest.mark.parametrize(("dtype", "order"), [("i2", "<"), ("i2", ">"), ("i1", "<")])
def test_lecroy_segments_are_traces_in_volts(dtype, order):
    content = lecroy((DATA.traces - 60).astype(dtype), order)
    Path("set.trc").write_bytes(content)
    assert np.array_equal(stored("set.trc")["traces"], (DATA.traces - 60) * 0.25 - 3)
    Path("set.trc").write_bytes(content[:-1])
    assert "truncated" in refusal("info", "set.trc")


def test_a_chipwhisperer_project_in_segments_and_zipped():
    folder = Path("lab/lab_data/traces")
    folder.mkdir(parents=True)
    listing = "[Trace Management]\r\n"
    for number, rows in enumerate([slice(0, 70), slice(0, 5), slice(70, 120)]):
        listing += f"tracefile{number} = lab_data\\traces\\config_{number}.cfg\r\nenabled{number} = {number != 1}\r\n"
        count = rows.stop - rows.start
        (folder / f"config_{number}.cfg").write_text(f"[Trace Config]\nnumTraces = {count}\nprefix = {number}_\n")
        np.save(folder / f"{number}_traces", np.pad(DATA.traces[rows], ((0, 9), (0, 0))))
        np.save(folder / f"{number}_textin", DATA.plaintext[rows])
        np.save(folder / f"{number}_keylist", DATA.key[rows])
        np.save(folder / f"{number}_textout", np.array([None] * count))
    Path("lab/lab.cwp").write_text(listing)
    for name in "lab", "lab/lab.cwp", shutil.make_archive("packed", "zip", ".", "lab"):
        found = stored(name)
        assert found.keys() == {"traces", "plaintext", "key"}
        assert all(np.array_equal(found[field], DATA.arrays()[field]) for field in found)
    assert "ciphertexts are pickled" in result("info", "lab")["notes"][0]


def test_mat_structs_and_version_7_3():
    each = np.array([(trace, text) for trace, text in zip(DATA.traces, DATA.plaintext, strict=True)], "O,O")
    each.dtype.names = "trace", "plaintext"
    savemat("each.mat", {"run": each})
    savemat("one.mat", {"run": {"traces": DATA.traces, "plaintext": DATA.plaintext}}, do_compression=True)
    with h5py.File("new.mat", "w", userblock_size=512) as file:
        for name, array in ("CompressedTraces", DATA.traces), ("plaintext", DATA.plaintext):
            file.create_dataset(name, data=array).attrs["MATLAB_class"] = np.bytes_(array.dtype.name)
    with open("new.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    for name in "each.mat", "one.mat", "new.mat":
        found = stored(name)
        assert np.array_equal(found["traces"], DATA.traces)
        assert np.array_equal(found["plaintext"], DATA.plaintext)


def test_of_two_likely_arrays_one_must_be_named():
    savemat("set.mat", {"A": DATA.traces, "B": -DATA.traces})
    assert "A (120 × 32), B (120 × 32)" in refusal("convert", "set.mat", "--out", "set.ets")  # noqa: RUF001
    assert "--array" in result("info", "set.mat")["notes"][0]
    assert np.array_equal(stored("set.mat", "--array", "B")["traces"], -DATA.traces)


@pytest.mark.parametrize("dtype", ["f2", ">f4", "f8"])
def test_samples_over_range_are_clipped_and_counted(dtype):
    traces = DATA.traces.astype(dtype)
    traces[3, 5:8], traces[119, 31] = np.inf, -np.inf
    np.savez("set.npz", **DATA.arrays() | {"traces": traces})
    finite = traces[np.isfinite(traces)]
    assert np.array_equal(stored("set.npz")["traces"], traces.clip(finite.min(), finite.max()))
    assert result("info", "set.npz")["over_range"] == 4
    assert "4 samples" in result("cpa", "set.npz")["notes"][0]
