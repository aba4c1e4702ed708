"""Studies: what they expand to, what they keep, and what they refuse."""

import csv
import json
import re
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from harness import KEY, ROOT, SBOX, Page, capture, command, refusal, result

SMALL = """file = "set.h5"
network = "ascad"
leakage = "sbox-hw"
epochs = 3
draws = 50
"""


@pytest.fixture(autouse=True)
def traces(in_own_folder):
    capture(1000, noise=3).save("set.h5")


def study(text, *options):
    Path("s.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return result("study", "run", "s.toml", *options)


def rows(found, experiment=0):
    return found["experiments"][experiment]["rows"]


def test_a_grid_crosses_its_lists_and_averages_its_repeats():
    found = study(SMALL + 'seed = [0, 1]\nbyte = [2, 3, 4]\nloss = ["cer", "ranking"]\nlikelihood = ["key", "label"]')
    assert found["jobs"] == 12, "one job scores both likelihoods"
    assert {(row["settings"]["loss"], row["likelihood"], row["runs"]) for row in rows(found)} == {
        (loss, likelihood, 6) for loss in ("cer", "ranking") for likelihood in ("key", "label")
    }


@pytest.mark.parametrize("network", ["ascad", "default"])
def test_a_grid_over_transforms_and_targets(network):
    random = np.random.default_rng(0)
    texts = random.integers(0, 256, (2000, 16), np.uint8)
    traces = random.standard_normal((2000, 40))
    traces[:, 30] += np.bitwise_count(SBOX[texts[:, 3] ^ bytes.fromhex(KEY)[3]] & 15)
    np.savez("own.npz", traces=traces, plaintext=texts)
    found = study(f"""file = "own.npz"
key = "{KEY}"
network = "{network}"
draws = 50
target = "hw(sbox(plaintext[3] ^ key[3]) & 15)"
transform = ["window(0:20)", "window(20:40)"]
""")
    success = {row["settings"]["transform"]: row["kept"]["success_rate"][-1] for row in rows(found)}
    assert success["window(0:20)"] < 0.5 < 0.95 < success["window(20:40)"]


@pytest.mark.parametrize(("network", "options"), [("ascad", ("--network", "ascad")), ("default", ())])
def test_a_job_gives_what_evaluate_gives(network, options):
    row = rows(study(SMALL.replace("ascad", network) + "seed = 5\nbyte = 2\nfold = 1"))[0]
    byte = result(
        "evaluate",
        "set.h5",
        *options,
        "--leakage",
        "sbox-hw",
        "--epochs",
        3,
        "--draws",
        50,
        "--seed",
        5,
        "--byte",
        2,
        "--fold",
        1,
    )["bytes"][0]
    assert row["kept"]["success_rate"] == pytest.approx(
        [byte["success_rate"][count - 1] for count in row["traces"]], abs=0.021
    )
    assert row["kept"]["success_rate"][-1] > 0.5


def test_each_epoch_is_attacked_and_a_share_gets_more_epochs():
    whole, half = rows(study(SMALL + "share = [1, 0.5]\nscored-epochs = 3"))
    assert (whole["epochs"], half["epochs"], len(half["history"]["kl_divergence"])) == ([1, 2, 3], [2, 4, 6], 6)
    assert whole["kept"]["success_rate"] == whole["success_by_epoch"][whole["kept"]["epoch_by_run"][0] - 1]
    assert whole["best_on_attack_traces"]["success_rate"] in whole["success_by_epoch"]


def test_later_tables_override_earlier_ones():
    text = (
        SMALL
        + "[data.a]\nepochs = 2\n[data.b]\n[method.m]\n[method.n]\nepochs = 4\n"
        + '[[experiment]]\n[[experiment]]\ndata = "a"\nmethod = "n"\nepochs = 1'
    )
    found = study(text)
    assert [(row["data"], row["method"], len(row["epochs"])) for row in rows(found)] == [
        ("a", "m", 2),
        ("a", "n", 4),
        ("b", "m", 3),
        ("b", "n", 4),
    ]
    assert [len(row["epochs"]) for row in rows(found, 1)] == [1]


def test_only_what_changed_is_redone():
    first = study(SMALL + "seed = [0, 1]")
    again = study("# moved about\nseed = [0, 1]\nbatch_size = 50.0\ntitle = 'New'\n" + SMALL)
    assert (first["jobs_run"], again["jobs_run"], rows(again)) == (2, 0, rows(first))
    assert study(SMALL + "seed = [0, 1, 2]")["jobs_run"] == 1
    Path("set.h5").rename("moved.h5")
    assert study(SMALL.replace("set.h5", "moved.h5") + "seed = [0, 1]")["jobs_run"] == 0
    with h5py.File("moved.h5", "a") as file:
        file["traces"][500, 3] += 1
    assert study(SMALL.replace("set.h5", "moved.h5") + "seed = [0, 1]")["jobs_run"] == 2


def test_a_damaged_result_is_redone():
    first = study(SMALL + "seed = [0, 1, 2]")
    cut, altered, _ = Path("s.study/jobs").iterdir()
    cut.write_text(cut.read_text()[:100])
    altered.write_text(altered.read_text().replace('"epochs":[1,', '"epochs":[7,'))
    again = study(SMALL + "seed = [0, 1, 2]")
    assert (again["jobs_run"], rows(again)) == (2, rows(first))


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_study_resumes_to_the_same_result(stop):
    text = SMALL.replace("epochs = 3", "epochs = 60") + f"seed = {list(range(12))}"
    expected = rows(study(text, "--out", "whole"))
    process = subprocess.Popen(command("study", "run", "s.toml", "--threads", 1), stderr=subprocess.DEVNULL)
    while not list(Path().glob("s.study/jobs/[0-9a-f]*.json")):
        time.sleep(0.001)
    process.send_signal(stop)
    process.wait()
    resumed = study(text)
    assert resumed["jobs_run"] < 12
    assert rows(resumed) == expected


def test_a_random_search_stays_in_range_and_keeps_its_draws_when_extended():
    text = (
        SMALL
        + "learning-rate = { low = 1e-5, high = 1e-1, log = true }\nbatch-size = { low = 10, high = 12 }\n"
        + 'loss = ["cer", "ranking"]\n'
    )
    few, more = (study(text + f"trials = {trials}") for trials in (10, 30))
    drawn = [row["settings"] for row in rows(more)]
    assert (more["jobs_run"], drawn[:10]) == (20, [row["settings"] for row in rows(few)])
    assert {settings["batch-size"] for settings in drawn} == {10, 11, 12}
    assert set(np.floor(np.log10([settings["learning-rate"] for settings in drawn]))) == {-5, -4, -3, -2}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("epoch = 3", "line 6: unknown key 'epoch'; did you mean 'epochs'?"),
        ("[method.a]\n\nblance = 'smote'", "line 8: unknown key 'blance'; did you mean 'balance'?"),
        ("[[experiments]]", "line 6: unknown key 'experiments'; did you mean 'experiment'?"),
        ("[data.a]\n[[experiment]]\ndata = 'b'", "line 8: unknown data 'b'"),
        ("[experiment]", "line 6: an experiment is one of a list"),
        ("loss = [\n'cer',\n'cre']", "line 8: unknown loss 'cre'"),
        ("seed = 1.5", "line 6: seed cannot be 1.5"),
        ("seed = '1'", 'line 6: seed cannot be "1"'),
        ("share = nan", "line 6: share cannot be"),
        ("seed = []", "line 6: seed is an empty list"),
        ("seed = 1\nseed = 2", "line 7"),
        ("batch-size = 5\nbatch_size = 6", "line 7: batch-size is given twice"),
        ("learning-rate = 0,01", "line 6"),
        ("learning-rate = { low = 0.1, hihg = 1 }", "line 6: unknown key 'hihg'"),
        ("learning-rate = { low = 0.1, high = 1 }", "line 6: a range is for a random search"),
        ("plots = 'heatmap'", "line 6: unknown plot 'heatmap'; did you mean 'heat-map'?"),
        ("format = 2", "line 6: this release reads studies of format 1"),
        ("noise = 3", "change a simulation"),
        (f"seed = {list(range(400))}\nbatch-size = {list(range(1, 400))}", "more than 100,000 jobs"),
        ("seed = [0, 1]\nfold = [0, 5]", "has folds 0 to 4"),
    ],
    ids=lambda value: value[:25],
)
def test_a_mistake_is_named_before_any_work(line, words):
    Path("s.toml").write_text(SMALL + line)
    assert words in refusal("study", "run", "s.toml")
    assert not Path("s.study/jobs").exists()


def test_a_file_from_another_editor_gives_the_same():
    assert rows(study(SMALL)) == rows(study(b"\xef\xbb\xbf" + SMALL.replace("\n", " \r\n\r\n").encode()))
    Path("s.toml").write_text(SMALL, "utf-16")
    assert "save it as UTF-8" in refusal("study", "run", "s.toml")


def test_a_missing_file_is_an_error_unless_something_stands_in():
    text = SMALL.replace("set.h5", "lost.h5")
    Path("s.toml").write_text(text)
    assert "lost.h5" in refusal("study", "run", "s.toml")
    found = study(text + "[data.a]\nsimulate = 'plain'\ntraces = 500\n[data.b]\noptional = true")
    assert [(row["data"], row["simulated"]) for row in rows(found)] == [("a (simulated)", True)]
    assert "simulated traces stand in" in found["notes"][0]
    assert "left out" in found["notes"][-1]


def test_traces_that_would_mislead_are_refused_or_noted():
    assert "share a key" in study(SMALL)["notes"][0]
    assert "labels may be wrong" in study(SMALL + f"key = '{KEY[::-1]}'")["notes"][0]
    assert "noise changes nothing" in study(SMALL + "simulate = 'plain'\nnoise = [1, 5]")["notes"][-1]
    data = capture(1000)
    for array in data.arrays().values():
        array[800:] = array[:200]
    data.save("set.h5")
    assert "copies of profiling traces" in refusal("study", "run", "s.toml")


def test_a_loss_is_never_compared_with_the_search_by_accident():
    Path("s.toml").write_text("file = 'set.h5'\nloss = ['cross-entropy', 'cer']")
    assert "name it with network" in refusal("study", "run", "s.toml")


def test_a_preset_is_attacked_where_it_leaks():
    assert rows(study("simulate = 'ascad'\ntraces = 200\neffort = 0"))[0]["bytes"] == [2]


def test_names_stay_text():
    name = "=<img src=x>"
    study(SMALL + f"title = '{name}'\n[data.'{name}']\n[method.'{name}']")
    page = Page("s.study/report.html")
    assert (page.texts("h1"), page.texts("img"), page.texts("td")[:2]) == ([name], [], [name, name])
    assert list(csv.reader(Path("s.study/report.csv").read_text().splitlines()))[1][1:3] == ["'" + name] * 2
    assert json.loads(Path("s.study/report.json").read_text())["title"] == name


@pytest.mark.parametrize("real", [False, True])
def test_the_papers_study_runs_in_miniature(real):
    text = (ROOT / "studies" / "imbalance.toml").read_text()
    for key, value in {"seed": 0, "epochs": 1, "draws": 5, "attack-traces": 100}.items():
        text = re.sub(rf"(?m)^{key} = .*", f"{key} = {value}", text)
    Path("sets").mkdir()
    if real:
        data = capture(500)
        savemat(
            "sets/ctraces_fm16x4_2.mat",
            {"CompressedTraces": data.traces.T.astype(float), "plaintext": data.plaintext.T.astype(float)},
        )
        with h5py.File("sets/ASCAD.h5", "w") as file:
            file.create_group("Profiling_traces").update(data.arrays())
            file.create_group("Attack_traces").update(capture(100, seed=1).arrays())
    found = study(re.sub("(?m)^simulate = ", "traces = 500\nsimulate = ", text), "--data", "sets")
    assert KEY in text
    assert [len(experiment["rows"]) for experiment in found["experiments"]] == [6, 3, 3, 36, 8]
    assert {row["simulated"] for row in rows(found)} == {not real}
