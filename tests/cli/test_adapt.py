"""Moved sensors, adaptation, and novelty."""

import numpy as np
import pytest

from guarding import QUICK, SMALL_VICTIM, row, save, simulate
from harness import refusal, result
from streams import Stream, watch

CLEAN = ("--leave-out", "disturbed")
MOVED = ("--place", "center")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    victim = ("--network", "dense(100) relu", "--queries", 2700)
    result("simulate", "accelerator", *victim, "--save-victims", folder, "--out", folder / "home.ets")
    result("simulate", "accelerator", *victim, *MOVED, "--test-share", 0.5, "--out", folder / "moved.ets")
    result("guard", "train", folder / "home.ets", *CLEAN, "--out", folder / "home.h5")
    for name, traffic in ("calm", "benign"), ("attack", "watermark"):
        options = ("--traffic", traffic, "--no-disturbed", "--bursts", 0, "--attack-share", 0.2, "--queries", 600)
        result("guard", "queries", folder / "0.h5", *options, "--out", folder / name)
    return folder


def test_a_moved_sensor_still_tells_the_classes_apart(lab):
    test = result("guard", "test", lab / "home.h5", lab / "moved.ets", *CLEAN)
    assert test["merged_balanced_accuracy"] > 0.9
    assert test["test"]["strangers"] == 0
    assert any("guard adapt" in note for note in test["notes"])


def test_novelty_that_knows_attacks_passes_a_small_move_and_sees_an_unlisted_one(lab):
    victim = ("--network", "dense(100) relu", "--queries", 1350, "--test-share", 0.8)
    result("simulate", "accelerator", *victim, "--place", "bottom-right", "--out", "near.ets")
    test = result("guard", "test", lab / "home.h5", "near.ets", *CLEAN)
    assert test["model"]["novelty"]["focused"]
    assert test["false_alarm_rate"] < 0.1
    assert row(test, "adversarial", "deepfool")["novelty_at_1_percent"] > 0.5


def test_a_capture_of_benign_queries_makes_it_fit_to_watch(lab):
    attack = ("simulated", *MOVED, "--queries", lab / "attack", "--seed", 1)
    assert "unfamiliar" in watch(lab / "home.h5", *attack).of("sensor fault", "fault")
    result("sensor", "capture", "simulated", *MOVED, "--queries", lab / "calm", "--no-trigger", "--out", "calm.bin")
    assert result("guard", "adapt", lab / "home.h5", "calm.bin", "--out", "moved.h5")["adapted_to"] == "calm.bin"
    summary = watch("moved.h5", *attack)[-1]
    assert (summary["incidents"], summary["judged"]) == (1, pytest.approx(600, abs=5))
    assert summary["alarms"] == pytest.approx(120, rel=0.25)
    assert result("guard", "test", "moved.h5", lab / "moved.ets", *CLEAN)["false_alarm_rate"] < 0.05


def test_labelled_traces_train_the_network_further(lab):
    result("guard", "train", lab / "home.ets", *CLEAN, *QUICK, "--out", "paper.h5")
    before = result("guard", "test", "paper.h5", lab / "moved.ets", *CLEAN)
    tuned = result("guard", "adapt", "paper.h5", lab / "moved.ets", *CLEAN, "--out", "tuned.h5")
    after = result("guard", "test", "tuned.h5", lab / "moved.ets", *CLEAN)
    assert tuned["judges"][0]["history"] != before["model"]["judges"][0]["history"]
    assert after["balanced_accuracy"] > before["balanced_accuracy"]


def test_traces_of_something_else_are_refused(lab):
    samples = result("info", lab / "home.ets")["samples"]
    other = simulate("other.ets", *SMALL_VICTIM, "--clocks", samples, "--queries", 450)["traces"]
    adapt = ("guard", "adapt", lab / "home.h5")
    assert "do not show the detector's victim" in refusal(*adapt, "other.ets", "--out", "x.h5")
    assert "capture at least 100" in refusal(*adapt, save("few.npz", other[:50]), "--out", "x.h5")
    assert "only traces that the detector was trained on" in refusal(*adapt, lab / "home.ets", *CLEAN, "--out", "x.h5")
    assert "also an input" in refusal(*adapt, lab / "moved.ets", "--out", lab / "home.h5")


def test_benign_traces_alone_give_a_detector_of_novelty(lab):
    only_plain = ("--leave-out", "disturbed,adversarial,backdoor,extraction")
    assert result("guard", "train", lab / "home.ets", *only_plain, "--out", "novelty.h5")["classes"] == ["benign"]
    test = result("guard", "test", "novelty.h5", lab / "home.ets", *CLEAN)
    assert test["false_alarm_rate"] < 0.06
    assert row(test, "extraction", "jbda")["alarm_rate"] > 0.9
    assert row(test, "adversarial", "deepfool")["novelty_at_1_percent"] > 0.5
    events = watch("novelty.h5", "simulated", "--queries", lab / "attack", "--quiet")
    assert set(events.of("verdict", "class")) == {"novel"}


@pytest.mark.parametrize("change", ["gain", "noise"])
def test_a_sensor_that_changes_a_little_hides_no_attack(lab, change):
    options = ("--queries", lab / "attack", "--full-load", 24 if change == "gain" else 30)
    result("sensor", "capture", "simulated", *options, "--out", "attack.bin")
    stream = Stream.read("attack.bin")
    noise = np.random.default_rng(0).normal(0, 2 * (change == "noise"), len(stream.words))
    summary = watch(lab / "home.h5", stream.reading(stream.readings + noise).save())[-1]
    assert summary["alarms"] + summary["queries"] - summary["judged"] > 90


def test_novelty_at_a_level_that_training_never_saw_is_a_fault_and_no_flood_of_alarms():
    victim = ("conv2d(4,3) relu maxpool2d(2)", "--queries", 900, "--epochs", 1, "--min-accuracy", 0.3)
    result("guard", "queries", *victim, "--out", "lesson")
    # With this seed the level hardly wanders, and with the default it lies four counts higher.
    result("sensor", "capture", "simulated", "--queries", "lesson", "--seed", 5, "--out", "steady.bin")
    result("guard", "join", "lesson", "steady.bin", "--out", "steady.ets")
    result("guard", "train", "steady.ets", "--out", "steady.h5")
    result("guard", "queries", "lesson", "--traffic", "benign", "--queries", 400, "--seed", 6, "--out", "calm")
    events = watch("steady.h5", "simulated", "--queries", "calm")
    assert events.of("sensor fault", "fault")[0] == "drifting"
    assert events[-1]["alarms"] < 30 < events[-1]["judged"]
    assert not watch("steady.h5", "simulated", "--queries", "calm", "--seed", 5).of("sensor fault")
