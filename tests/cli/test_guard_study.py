"""Studies of guarding."""

import csv
import tomllib
from pathlib import Path

import pytest

from guarding import row
from harness import ROOT, Page, refusal, result

HEAD = 'subject = "guard"\nvictim = "dense(24) relu"\nqueries = 1350\n'


def study(text):
    Path("own.toml").write_text(HEAD + text)
    return result("study", "run", "own.toml")


def test_every_experiment_of_the_paper_runs_in_miniature():
    done = result("study", "run", ROOT / "studies" / "uniguard-quick.toml", "--out", "quick")
    rows = [own for experiment in done["experiments"] for own in experiment["rows"]]
    assert len(done["experiments"]) == 9
    assert all(own["simulated"] for own in rows)
    for own in (own for own in rows if own["method"] == "default" and "benign" in own):
        # With a moved sensor and no new labels, rounding alone takes so small a detector from 0.5 to 0.8.
        assert own["merged_balanced_accuracy"] > (0.4 if own["settings"].get("adapt") in ("none", "benign") else 0.6)
    assert {"HASI", "87.9"} <= set(Page("quick/report.html").texts("td"))
    with Path("quick/report.csv").open() as file:
        assert {line["figure"] for line in csv.DictReader(file)} >= {"disturbed_alarm_rate", "unnoticed_after"}
    assert result("study", "run", ROOT / "studies" / "uniguard-quick.toml", "--out", "quick")["jobs_run"] == 0


@pytest.mark.parametrize("path", sorted((ROOT / "studies").glob("uniguard-*.toml")), ids=lambda path: path.stem)
def test_the_full_studies_are_sound_as_far_as_their_first_trace(path):
    assert tomllib.loads(path.read_text())["subject"] == "guard"
    Path("blocked").touch()
    assert "cannot be made a folder" in refusal("study", "run", path, "--out", "blocked")


def test_a_job_gives_what_the_commands_give():
    (own,) = study('seed = 5\nplots = ["accuracy", "unseen"]\n')["experiments"][0]["rows"]
    result("simulate", "accelerator", "--network", "dense(24) relu", "--queries", 1350, "--seed", 5, "--out", "set.ets")
    result("guard", "train", "set.ets", "--out", "model.h5")
    test = result("guard", "test", "model.h5", "set.ets", "--leave-out", "disturbed")
    assert own["merged_balanced_accuracy"] == pytest.approx(test["merged_balanced_accuracy"], abs=1e-5)
    assert own["unseen_others"] == pytest.approx(row(test, "adversarial", "deepfool", "worked")["alarm_rate"], abs=1e-5)


def test_the_software_detectors_catch_attacks_at_their_stated_rate():
    rows = study('detector = ["feature-squeezing", "kernel-density"]\nfalse-alarms = 0.1\ntest-share = 0.5\n')
    for own in rows["experiments"][0]["rows"]:
        assert own["adversarial"] > 2 * own["false_alarm_rate"]
        assert (own["false_alarm_rate"] + own["disturbed_alarm_rate"]) / 2 == pytest.approx(0.1, abs=0.06)


def test_on_a_noiseless_board_an_attacker_with_room_gains_and_is_noticed_trying():
    settings = 'noiseless = true\nevade = "pgd"\nprobes = 64\niterations = 60\nrepeats = 5\n'
    methods = "[method.paper]\n[method.roomy]\nbudget = 32\nsigma = 8\nstep = 2\n"
    paper, roomy = study(settings + methods)["experiments"][0]["rows"]
    assert (paper["unnoticed_before"], paper["unnoticed_after"]) == (0, 0)
    assert roomy["margin_after"] < 0.75 * roomy["margin_before"]
    assert paper["first_incident"] < 200


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('adapt = "benign"', "add move-to"),
        ('evade = "fgsm"\nvictims = 2', "for one victim"),
        ('leakage = "sbox-hw"', "line 4: unknown key 'leakage'"),
        ('plots = "heat-map"', "unknown plot"),
        ("probes = 3", "even number"),
    ],
)
def test_mistakes_are_named_before_any_work(line, cause):
    Path("own.toml").write_text(HEAD + line)
    assert cause in refusal("study", "run", "own.toml")
