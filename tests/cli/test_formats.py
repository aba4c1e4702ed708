"""However a capture is saved, it gives the same result to the last bit."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import trsfile
from scipy.io import savemat
from trsfile.parametermap import TraceParameterMap
from trsfile.traceparameter import ByteArrayParameter, DoubleArrayParameter

from harness import KEY, QUICK, capture, refusal, result, shared

DATA = capture(300)
KEY_OPTION = ("--key", KEY)


def outcome(*arguments):
    found = result("evaluate", *arguments, *QUICK, "--attack-traces", 60, "--out", "report.json")
    return found["bytes"], found["model"]["predictors"]


@pytest.fixture
def expected():
    return outcome(DATA.save("clean.ets"))


def records(rows, *names):
    types = [(name, "u1", 16) if name in DATA.arrays() else (name, ">u4", (1,)) for name in names]
    table = np.zeros(len(DATA.traces), types)
    for name in set(names) & set(DATA.arrays()):
        table[name] = DATA.arrays()[name]
    return table[rows]


@pytest.mark.parametrize("dtype", ["i1", "u1", "<i2", ">i2", "<u2", ">u2", "<f2", ">f2", "<f4", ">f4"])
def test_every_narrow_type_and_byte_order(expected, dtype):
    np.savez("set.npz", **DATA.arrays() | {"traces": DATA.traces.astype(dtype)})
    with h5py.File(DATA.save("set.h5", "traces"), "a") as file:
        file["traces"] = DATA.traces.astype(dtype)
    assert result("info", "set.h5")["dtype"] == result("info", "set.npz")["dtype"] == np.dtype(dtype).name
    assert outcome("set.npz") == outcome("set.h5") == expected


@pytest.mark.parametrize(
    ("dtype", "gain", "offset"),
    [
        ("<i4", 1, -2e9),
        (">u4", 1, 4e9),
        (">i8", 1, 0),
        ("<u8", 1, 2**40),
        ("<f8", 1e-9, 1),
        (">f8", 1e30, 0),
        ("<f4", 1e-20, 0),
    ],
)
def test_wide_types_offsets_and_units_change_only_rounding(expected, dtype, gain, offset):
    np.savez("set.npz", **DATA.arrays() | {"traces": (DATA.traces.astype(float) * gain + offset).astype(dtype)})
    information = outcome("set.npz")[0][0]["perceived_information"]
    assert information == pytest.approx(expected[0][0]["perceived_information"], abs=1e-4)


@pytest.mark.parametrize(
    "arrays",
    [
        pytest.param(DATA.arrays() | {"traces": np.asfortranarray(DATA.traces)}, id="Fortran order"),
        pytest.param(DATA.arrays() | {"traces": DATA.traces[:, :, None]}, id="Keras channel"),
        pytest.param(DATA.arrays() | {"traces": DATA.traces[:, None, :]}, id="PyTorch channel"),
        pytest.param(DATA.arrays() | {"key": DATA.key[0]}, id="one key"),
        pytest.param({name: array.T for name, array in DATA.arrays().items()}, id="columns"),
        pytest.param(DATA.arrays() | {"key": KEY, "plaintext": [bytes(p).hex() for p in DATA.plaintext]}, id="hex"),
        pytest.param(DATA.arrays() | {"key": DATA.key[:1].T}, id="key as a column"),
        pytest.param(
            {"inputs": np.arange(3), "samples": 32, "waves": DATA.traces} | DATA.arrays("traces"), id="namesakes"
        ),
        pytest.param(DATA.arrays() | {"plaintext": np.asfortranarray(DATA.plaintext, float)}, id="texts as floats"),
        pytest.param(DATA.arrays() | {"plaintext": DATA.plaintext.view("i1")}, id="signed bytes"),
        pytest.param(DATA.arrays() | {"time": np.arange(32), "note": "text", "any": np.array([{}])}, id="extras"),
        pytest.param({"Waves": DATA.traces, "textin_array": DATA.plaintext, "KEYS": DATA.key}, id="other names"),
    ],
)
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_as_people_save_it(expected, arrays, save):
    save("set.npz", **arrays)
    assert outcome("set.npz") == expected


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_with_side_files(expected, version):
    for name, array in DATA.arrays().items():
        with open(f"{name}.npy", "wb") as file:
            np.lib.format.write_array(file, array, version)
    assert outcome("traces.npy", "--plaintexts", "plaintext.npy", "--keys", "key.npy") == expected
    assert outcome("traces.npy", "--plaintexts", "plaintext.npy", *KEY_OPTION) == expected


@pytest.mark.parametrize("names", [("plaintext", "key"), ("desync", "key", "ciphertext", "plaintext")])
def test_ascad_fields_are_read_by_name(expected, names):
    with h5py.File("split.h5", "w") as split, h5py.File("raw.h5", "w") as raw:
        for group, rows in ("Profiling_traces", slice(240)), ("Attack_traces", slice(240, None)):
            split[f"{group}/traces"], split[f"{group}/metadata"] = DATA.traces[rows], records(rows, *names)
            split[f"{group}/labels"] = records(rows, "alpha_mask", "beta_mask")  # as in ASCADv2
        raw["traces"], raw["metadata"] = DATA.traces, records(slice(None), *names)
    assert outcome("split.h5") == outcome("raw.h5") == expected
    info = result("info", "split.h5")
    assert (info["traces"], info["attack_traces"], info["samples"], info["key"]) == (300, 60, 32, KEY)
    assert set(info["fields"]) == {*names, "labels.alpha_mask", "labels.beta_mask"}


def test_compressed_hdf5_with_other_things_in_it(expected):
    with h5py.File("set.dat", "w", userblock_size=512) as file:
        for name, array in DATA.arrays().items():
            file.create_dataset(name, data=array, chunks=(7, 5), compression="gzip", shuffle=True)
        file["operator"], file["rate"], file["empty"] = "text", 2.5e9, h5py.Empty("f4")
        file["moved"], file["elsewhere"] = h5py.SoftLink("/nowhere"), h5py.ExternalLink("gone.h5", "/x")
        file.attrs["sidelight_format"] = 3
    assert outcome("set.dat") == expected


def write_trs(path, parameters_of, coding=trsfile.SampleCoding.SHORT, **headers):
    headers = {trsfile.Header[name]: value for name, value in headers.items()}
    with trsfile.trs_open(path, "w", headers=headers) as file:
        for i, samples in enumerate(DATA.traces):
            file.append(
                trsfile.Trace(
                    coding, samples.astype(coding.format), TraceParameterMap(parameters_of(i)), title=f"trace {i}"
                )
            )


def as_bytes(*arrays):
    return ByteArrayParameter(np.concatenate(arrays).tolist())


@pytest.mark.parametrize("coding", [trsfile.SampleCoding.BYTE, trsfile.SampleCoding.SHORT, trsfile.SampleCoding.FLOAT])
def test_trs_v2_from_its_makers_library(expected, coding):
    def parameters(i):
        named = {"OUTPUT": DATA.ciphertext, "KEY": DATA.key, "INPUT": DATA.plaintext}
        return {"POSITION": DoubleArrayParameter([1.0, i])} | {k: as_bytes(v[i]) for k, v in named.items()}

    write_trs("set.trs", parameters, coding, DESCRIPTION="long " * 100)
    assert result("info", "set.trs")["fields"]["POSITION"] == {"width": 2, "dtype": "float64"}
    assert outcome("set.trs") == expected


def test_trs_with_unnamed_data(expected):
    write_trs("set.trs", lambda i: {"LEGACY_DATA": as_bytes(DATA.plaintext[i], DATA.ciphertext[i])})
    assert outcome("set.trs", *KEY_OPTION) == expected


def write_trs_v1(data, extra=b""):
    header = b"\x41\x04" + (300).to_bytes(4, "little") + b"\x42\x04\x20\0\0\0\x43\x01\x02\x44\x02"
    with open("set.trs", "wb") as file:
        file.write(header + data.shape[1].to_bytes(2, "little") + extra + b"\x5f\0")
        file.write(np.hstack([data, DATA.traces.view("u1")]).tobytes())


def test_trs_v1_with_unknown_tags_and_placed_fields(expected):
    unknown = b"\x7e\x82\x2c\x01" + b"\x5f" * 300 + b"\x47\0"
    places = b"\x6b\x01\x10\x6e\x01\x10\x6d\x01\0\x70\x01\x10"
    write_trs_v1(np.hstack([DATA.key, DATA.plaintext]), unknown + places)
    assert outcome("set.trs") == expected


def test_a_lone_unnamed_text_serves_the_last_round_too():
    write_trs_v1(DATA.ciphertext)
    last_round = ("--leakage", "last-round-hd", *KEY_OPTION)
    assert outcome("set.trs", *last_round) == outcome(DATA.save("clean.ets"), *last_round)
    assert (
        "taken to be the plaintexts"
        in result("evaluate", "set.trs", *QUICK, *KEY_OPTION, "--leakage", "sbox-hw")["notes"][-1]
    )


@pytest.mark.parametrize(
    ("mark", "simulated"), [(True, True), (1, True), ("by hand", True), (False, False), ("no", False)]
)
def test_the_mark_of_a_simulation(mark, simulated):
    with h5py.File(DATA.save("set.h5"), "a") as file:
        file.attrs["simulated"] = mark
    assert result("info", "set.h5")["simulated"] == simulated


def test_trs_without_data(expected):
    write_trs_v1(DATA.plaintext[:, :0])
    np.save("plaintext.npy", DATA.plaintext)
    assert result("info", "set.trs")["fields"] == {}
    assert outcome("set.trs", "--plaintexts", "plaintext.npy", *KEY_OPTION) == expected


@pytest.mark.parametrize(
    ("name", "traces", "samples", "dtype"),
    [
        ("formats/example_v1.trs", 1, 528, "float32"),
        ("formats/example_v2.trs", 1, 528, "float32"),
        ("formats/aes128-simulated.trs", 500, 1920, "int8"),
        ("formats/test.ets", 200, 33, "uint8"),
        ("aes/cw-lite/traces.npy", 100, 5000, "float64"),
        ("models/ascad-10-traces.npz", 10, 700, "float64"),
    ],
)
def test_public_samples(name, traces, samples, dtype):
    info = result("info", shared(f"data/{name}"))
    assert (info["traces"], info["samples"], info["dtype"]) == (traces, samples, dtype)


@pytest.mark.parametrize(
    "turned", [(), ("traces",), ("plaintext", "ciphertext", "key"), ("traces", "plaintext", "ciphertext", "key")]
)
@pytest.mark.parametrize("options", [{"format": "4"}, {}, {"do_compression": True}])
def test_mat_files_either_way_round(expected, turned, options):
    savemat(
        "set.mat",
        {name: array.T if name in turned else array for name, array in DATA.arrays().items()} | {"note": "a"},
        **options,
    )
    if options.get("format"):
        # Version 4 knows only doubles, which are standardised at their own precision.
        np.savez("wide.npz", **DATA.arrays() | {"traces": DATA.traces.astype(float)})
        expected = outcome("wide.npz")
    assert outcome("set.mat") == expected


@pytest.mark.parametrize("options", [{"format": "4"}, {}, {"do_compression": True}])
@pytest.mark.parametrize("lost", [30, 5000])
def test_a_truncated_mat_file_is_refused(options, lost):
    savemat("set.mat", DATA.arrays("traces") | {"traces": DATA.traces}, **options)
    Path("set.mat").write_bytes(Path("set.mat").read_bytes()[:-lost])
    assert "truncated or damaged" in refusal("evaluate", "set.mat")


def test_mat_with_texts_in_hex(expected):
    savemat("set.mat", DATA.arrays() | {"key": KEY, "plaintext": [row.tobytes().hex() for row in DATA.plaintext]})
    assert outcome("set.mat") == expected


def test_complex_traces_in_a_mat_file():
    savemat("set.mat", DATA.arrays() | {"traces": DATA.traces * 1j})
    assert "not a real, two-dimensional matrix" in refusal("evaluate", "set.mat")
