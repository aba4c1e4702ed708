"""Labels as people save them, detector files, and reports."""

import csv
import json
import shlex
from pathlib import Path

import h5py
import numpy as np
import pytest

from guarding import QUICK, THREATS, bumps, save, threats
from harness import Page, capture, refusal, result, run, stored

TRACES, NUMBERS = bumps(200)
NAMES = np.array(["benign", "Kühlschrank", "rück 门", "a b"])[NUMBERS]
TRAIN = ("guard", "train", "--out", "model.h5", *QUICK)


def trained(*arguments):
    manifest = result(*TRAIN, *arguments)
    return manifest["classes"], manifest["judges"]


def hdf5(**fields):
    with h5py.File("set.h5", "w") as file:
        file["traces"] = TRACES
        for name, values in fields.items():
            file[name] = values
    return ("set.h5",)


def beside(labels):
    np.save("traces.npy", TRACES)
    if isinstance(labels, str):
        Path("labels").write_bytes(labels.encode())
        return "traces.npy", "--labels", "labels"
    np.save("labels.npy", labels)
    return "traces.npy", "--labels", "labels.npy"


def records(values):
    array = np.zeros(len(values), [("gain", "f4"), ("label", values.dtype)])
    array["label"] = values
    return array


ANY_LENGTH = NAMES.astype(object).astype(h5py.string_dtype())
WORDS = {
    "npz of bytes": lambda: (save("set.npz", TRACES, Labels=np.char.encode(NAMES)),),
    "npz, big-endian column": lambda: (save("set.npz", TRACES, y=NAMES.astype(">U12")[:, None]),),
    "HDF5, any length": lambda: hdf5(**{"metadata/class": ANY_LENGTH}),
    "HDF5, fixed length": lambda: hdf5(labels=np.char.encode(NAMES)),
    "HDF5 records": lambda: hdf5(metadata=records(np.char.encode(NAMES))),
    "HDF5 records, any length": lambda: hdf5(metadata=records(ANY_LENGTH)),
    "npy": lambda: beside(NAMES),
    "text": lambda: beside("\n".join(NAMES)),
    "spreadsheet": lambda: beside("\ufefflabel;\r\n" + "".join(f'"{name}";\r\n' for name in NAMES) + ";\r\n\r\n"),
    "pandas": lambda: beside(",Label,note\n" + "".join(f'{i},{name},"a, b"\n' for i, name in enumerate(NAMES))),
    "typed": lambda: beside("\n".join([*NAMES[:4], *(f" {name.replace('benign', 'Benign')} " for name in NAMES[4:])])),
}
DIGITS = {
    "floats": lambda: hdf5(label=NUMBERS.astype(float)),
    "one-hot": lambda: hdf5(label=np.eye(4, dtype=bool)[NUMBERS]),
    "a row": lambda: beside(NUMBERS[None]),
    "savetxt": lambda: beside("\n".join(f"{number:.18e}" for number in NUMBERS)),
}


@pytest.mark.parametrize("form", [*WORDS, *DIGITS])
def test_labels_give_the_same_detector_however_they_are_saved(form):
    clean = trained(save("clean.npz", TRACES, label=NAMES if form in WORDS else NUMBERS))
    assert clean[0] == (["benign", "a b", "Kühlschrank", "rück 门"] if form in WORDS else ["0", "1", "2", "3"])
    assert trained(*(WORDS | DIGITS)[form]()) == clean


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (lambda: hdf5(), "--labels"),
        (lambda: hdf5(label=NUMBERS[:-1]), "199 labels for 200 traces"),
        (lambda: beside("\n".join([*NAMES, "benign"])), "201 labels for 200 traces"),
        (lambda: beside("\n".join(f"{i},{name}" for i, name in enumerate(NAMES))), "line 1 has several values"),
        (lambda: beside(NAMES.astype(object)), "pickled"),
        (lambda: hdf5(label=np.where(np.arange(200) == 7, np.nan, NUMBERS)), "trace 7"),
        (lambda: hdf5(label=np.ones((200, 3))), "one-hot"),
        (lambda: hdf5(label=np.zeros(200)), "1 different label"),
        (lambda: beside("\n".join(["benign.", *NAMES[1:]])), "only 1 trace labelled 'benign.'"),
        (lambda: hdf5(label=NUMBERS, source=NUMBERS), "field 'source'"),
        (lambda: hdf5(label=np.char.encode(np.array(["benign", "attaqué"])[NUMBERS % 2], "latin-1")), "not UTF-8"),
        (
            lambda: hdf5(label=NUMBERS, source=np.arange(200) % 100, split=[b"train"] * 100 + [b"test"] * 100),
            "source of one",
        ),
        (lambda: (*hdf5(label=NUMBERS, split=[b"train", b"test"] * 100), "--test-share", 0.2), "drop --test-share"),
        (lambda: (save("far.npz", TRACES.astype(float) + 1e9, label=NUMBERS),), "subtract its offset"),
        (lambda: hdf5(label=NUMBERS, split=NUMBERS), "'split' holds '0'"),
        (lambda: (*hdf5(label=NUMBERS), "--benign", "fine"), "0, 1, 2, 3"),
        (lambda: (*hdf5(label=NUMBERS), "--leave-out", "4"), "no class or method '4'"),
        (lambda: (*hdf5(label=NUMBERS), "--benign", 0, "--false-alarms", 0.001), "1,998"),
        (lambda: (*hdf5(label=NUMBERS), "--window", 97), "--window"),
        (lambda: (save("flat.npz", 0 * TRACES, label=NUMBERS),), "dead sensor"),
        (lambda: (save("short.npz", TRACES[:, :7], label=NUMBERS),), "at least 8"),
    ],
)
def test_what_cannot_be_trained_on_is_refused(arguments, cause):
    assert cause in refusal(*TRAIN, *arguments())
    assert not Path("model.h5").exists()


def test_a_test_never_counts_traces_that_were_trained_on():
    whole = TRACES.round()
    result(*TRAIN, save("set.npz", whole, label=NUMBERS))
    assert "--test-share" in refusal("guard", "test", "model.h5", "set.npz")
    fresh, labels = bumps(40, seed=1)
    mixed = save("mixed.npz", np.r_[whole, fresh][::-1].astype(np.int16), label=np.r_[NUMBERS, labels][::-1])
    test = result("guard", "test", "model.h5", mixed)
    assert (test["traces"], test["test"]["trained_on"]) == (40, 200)


def test_a_test_leaves_out_other_traces_of_a_source_that_was_trained_on():
    save("set.npz", TRACES, label=NUMBERS, method=np.where(np.arange(200) < 160, "a", "b"), source=np.arange(200) % 170)
    result(*TRAIN, "set.npz", "--leave-out", "b")
    assert result("guard", "test", "model.h5", "set.npz")["traces"] == 10


def test_a_source_is_known_by_traces_that_the_test_leaves_out():
    save("set.npz", TRACES, label=NUMBERS, method=np.where(np.arange(200) < 160, "a", "b"), source=np.arange(200) % 170)
    result(*TRAIN, "set.npz", "--leave-out", "b")
    assert result("guard", "test", "model.h5", "set.npz", "--leave-out", "a")["traces"] == 10


@pytest.mark.parametrize("lacking", [0, 1])
def test_a_folder_loses_no_field_that_keeps_tests_apart(lacking):
    def write(**fields):
        for run_number, rows in enumerate([slice(100), slice(100, None)]):
            save(f"days/{run_number}.npz", TRACES[rows], label=NAMES[rows], **({} if run_number == lacking else fields))

    Path("days").mkdir()
    write(source=[f"image {i // 2}" for i in range(100)])
    assert len(set(stored("days")["source"].flat)) == 51
    write(source=np.arange(100) // 2)
    assert "lacks the field 'source'" in refusal(*TRAIN, "days")
    write(split=["train", "test"] * 50)
    assert "'split'" in refusal(*TRAIN, "days")


def test_no_source_of_the_second_group_is_trained_on():
    with h5py.File("two.h5", "w") as file:
        for name, rows, source in ("Profiling", slice(160), np.arange(160)), ("Attack", slice(160, None), range(40)):
            file.create_group(f"{name}_traces").update(traces=TRACES[rows], label=NUMBERS[rows], source=source)
    result(*TRAIN, "two.h5")
    seen = result("guard", "test", "model.h5", save("first.npz", TRACES[:160], label=NUMBERS[:160]))
    assert (seen["traces"], seen["test"]["trained_on"]) == (40, 120)


def test_normal_is_another_word_for_benign():
    result(*TRAIN, threats("set.npz"))
    fresh, labels = bumps(40, seed=1)
    renamed = save("test.npz", fresh, label=np.array(["Normal", *THREATS[1:]])[labels])
    assert result("guard", "test", "model.h5", renamed)["classes"] == [*THREATS]


def test_fields_may_be_blank_where_they_do_not_apply():
    def attacks(path, seed):
        return threats(
            path, seed=seed, method=["", "a", "b", "c"] * 100, worked=[np.nan, 1, 0, 1] * 100, source=["scope"] * 400
        )

    result(*TRAIN, attacks("set.npz", 0))
    test = result("guard", "test", "model.h5", attacks("test.npz", 1))
    assert [row["traces"] for row in test["detection"][:4]] == [300, 200, 100, 100]


def test_a_test_set_must_suit_the_detector():
    result(*TRAIN, threats("set.npz"))
    fresh, labels = bumps(40, seed=1)
    assert "trained on 96" in refusal("guard", "test", "model.h5", save("long.npz", np.tile(fresh, 2), label=labels))
    assert "label both sets alike" in refusal("guard", "test", "model.h5", save("numbers.npz", fresh, label=labels))
    novel = result(
        "guard",
        "test",
        "model.h5",
        save("novel.npz", fresh, label=np.array([*np.char.upper(THREATS[:3]), "new"])[labels]),
    )
    assert (novel["classes"], novel["recall"][3:]) == ([*THREATS, "new"], [None, 0])
    alone = result("guard", "test", "model.h5", save("alone.npz", fresh[labels == 3], label=["new"] * 10))
    assert (alone["detection"][0]["alarm_rate"], alone["false_alarm_rate"]) == (1, None)


def test_only_a_sound_detector_is_taken_for_one():
    result("guard", "train", threats("set.npz"), "--out", "model.h5")
    result("profile", capture(100).save("aes.h5"), "--epochs", 1, "--byte", 0, "--out", "aes-model.h5")
    threats("test.npz", 40, seed=1)
    assert "not a Sidelight detector" in refusal("guard", "test", "aes-model.h5", "test.npz")
    assert "not a Sidelight detector" in refusal("guard", "test", "test.npz", "model.h5")
    assert "not a Sidelight model" in refusal("attack", "model.h5", "aes.h5")
    assert "also an input" in refusal("guard", "test", "model.h5", "test.npz", "--out", "model.h5")

    sound, expected = Path("model.h5").read_bytes(), result("guard", "test", "model.h5", "test.npz")["detection"]
    refused = 0
    for at in range(100, len(sound), len(sound) // 40):
        Path("damaged.h5").write_bytes(sound[:at] + bytes([sound[at] ^ 16]) + sound[at + 1 :])
        done = run("guard", "test", "damaged.h5", "test.npz", "--json", "--out", "report.json")
        refused += done.returncode == 1
        assert done.returncode == 1 or json.loads(done.stdout)["detection"] == expected
    assert refused > 20
    with h5py.File("model.h5", "r+") as file:
        file.attrs["sidelight_format_version"] = 2
    assert "upgrade" in refusal("guard", "test", "model.h5", "test.npz")


def test_class_names_stay_text_in_every_report():
    names = np.array(["benign", "</script><img src=x>{{ 1 }}", '=cmd|"x",y', "\x1b[31m"])
    result(*TRAIN, save("set.npz", TRACES, label=names[NUMBERS]))
    fresh, labels = bumps(40, seed=1)
    save("test.npz", fresh, label=names[labels], method=names[labels])
    for verb, column in ("test", "class"), ("explain", "name"):
        arguments = ("guard", verb, "model.h5", "test.npz", "--out")
        assert "\x1b" not in run(*arguments, "page.html").stdout
        page = Page("page.html")
        assert (len(page.texts("script")), page.texts("img")) == (3, [])
        assert run(*shlex.split(page.texts("pre")[0])[1:]).returncode == 0
        result(*arguments, "table.csv")
        cells = {row[column] for row in csv.DictReader(Path("table.csv").read_text().splitlines())}
        assert cells - {""} == {*names[[0, 1, 3]], "'" + names[2]}
