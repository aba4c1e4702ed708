"""Files as each version of their format wrote them. A later release must open every one, so none is ever remade."""

import json
import shutil

import h5py
import numpy as np
import pytest

from harness import KEY, ROOT, refusal, result, run, stored

VERSIONS = sorted((ROOT / "tests" / "fixtures").glob("format-*"))
pytestmark = pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)


@pytest.mark.parametrize("name", ["traces.ets", "traces.trs", "traces.npy"])
def test_a_trace_set_opens_whole(folder, name):
    with h5py.File(folder / "traces.ets") as file:
        expected = {name: array[:] for name, array in {"traces": file["traces"], **file["metadata"]}.items()}
    np.testing.assert_equal(stored(folder / name), expected)
    assert result("info", folder / name)["simulated"]


@pytest.mark.parametrize(("name", "traces"), [("model", "traces"), ("imported", "traces"), ("detector", "queries")])
def test_a_model_predicts_what_it_did(folder, name, traces):
    result("model", "predict", folder / f"{name}.h5", folder / f"{traces}.ets", "--out", "now.npy")
    assert np.load("now.npy")[:8] == pytest.approx(np.load(folder / "predicted.npz")[name], abs=1e-4)


def test_the_model_still_knows_its_traces_and_finds_the_key(folder):
    found = result("attack", folder / "model.h5", folder / "traces.ets")
    assert (found["attack"]["traces"], found["key"][:4]) == (60, KEY[:4])


def test_a_victim_and_its_capture_still_join(folder):
    assert result("guard", "join", folder / "queries", folder / "capture.bin", "--out", "joined.ets")["traces"] == 2
    assert (
        result("guard", "queries", folder / "queries", "--traffic", "benign", "--queries", 5, "--out", "again")[
            "queries"
        ]
        == 5
    )


def test_a_study_still_runs(folder):
    assert result("study", "run", folder / "study.toml", "--out", "study")["jobs_run"] == 2


@pytest.mark.parametrize("name", ["model.h5", "detector.h5", "queries/victim.h5", "traces.ets"])
def test_a_later_format_is_refused(folder, name):
    with h5py.File(shutil.copy(folder / name, "later.h5"), "r+") as file:
        file.attrs["sidelight_format_version"] = 1000
    assert "upgrade Sidelight" in refusal(*(["info"] if name.endswith("ets") else ["model", "show"]), "later.h5")


@pytest.mark.parametrize("name", ["model.h5", "detector.h5", "queries/victim.h5"])
def test_damage_is_refused_or_harmless(folder, name):
    whole, sound = (folder / name).read_bytes(), result("model", "show", folder / name)
    refused = 0
    for place in np.random.default_rng(0).integers(0, len(whole), 40):
        with open("damaged.h5", "wb") as file:
            file.write(whole[:place] + (bytes([whole[place] ^ 16]) + whole[place + 1 :] if place % 8 else b""))
        done = run("model", "show", "damaged.h5", "--json")
        refused += done.returncode
        assert (done.returncode == 1 and done.stderr.count("\n") == 1) or json.loads(done.stdout) == sound, place
    assert refused > 15
