"""What the detector learns, and that its figures and its threshold mean what they say."""

import numpy as np
import pytest

from guarding import QUICK, SMALL_VICTIM, THREATS, bumps, row, save, simulate, threats
from harness import capture, result, shared


def train_and_test(training, test, *options):
    result("guard", "train", training, "--out", "model.h5", *options)
    return result("guard", "test", "model.h5", test)


def test_a_known_victim_is_aligned_and_its_attacks_caught():
    found = simulate("set.ets", "--network", "dense(64) relu dense(64) relu", "--queries", 2700)
    test = train_and_test("set.ets", "set.ets", "--leave-out", "disturbed")
    assert (test["model"]["ripple"], len(test["model"]["specialists"]), test["test"]["strangers"]) == (7, 1, 0)
    assert test["simulated"]
    assert "simulated" in test["sentence"]
    assert test["traces"] == (found["split"] == "test").sum()
    assert row(test, "backdoor", "square")["held_out"]
    # It was never shown disturbed queries, and says so by its false alarms.
    assert row(test, "benign", "plain")["alarm_rate"] < 0.06 < 0.3 < test["false_alarm_rate"]
    assert "differ from those it was set on" in test["notes"][0]

    papers = result("guard", "test", "model.h5", "set.ets", "--leave-out", "disturbed")
    assert papers["balanced_accuracy"] > 0.9
    assert row(papers, outcome="worked")["traces"] == found["worked"][found["split"] == "test"].sum()

    simulate(
        "other.ets",
        *SMALL_VICTIM,
        "--seed",
        1,
        "--queries",
        45,
        "--test-share",
        1,
        "--clocks",
        found["traces"].shape[1],
    )
    other = result("guard", "test", "model.h5", "other.ets")["test"]
    assert (other["strangers"] + other["faint"], other["faint"] < 5) == (51, True)


def test_each_of_several_victims_gets_its_own_template():
    simulate(
        "set.ets", "--network", "dense(48) relu dense(100) relu", "--victims", 3, "--queries", 675, "--no-disturbed"
    )
    test = train_and_test("set.ets", "set.ets")
    assert [specialist["victim"] for specialist in test["model"]["specialists"]] == ["0", "1", "2"]
    assert test["test"]["strangers"] <= 4
    assert test["merged_balanced_accuracy"] > 0.85


def signals(kind, count, samples, random):
    labels = np.arange(count) % 2
    second, time, noise = labels[:, None], np.arange(samples), random.normal(0, 1, (count, samples))
    phase, place = random.uniform(0, 7, (count, 1)), random.integers(0, samples - 4, (count, 1))
    return {
        "offset": noise + 2 * second,
        "scale": noise * (1 + second),
        "frequency": noise + 2 * np.sin(time * (0.5 + 0.3 * second) + phase),
        "strength of a ripple": noise + (10 + 2 * second) * np.sin(time * np.pi / 4 + phase),
        "one sample": noise + 7 * second * (time == samples // 3),
        "pulse anywhere": noise + 9 * second * (abs(time - place - 1.5) < 2),
    }[kind], labels


@pytest.mark.parametrize(
    "kind", ["offset", "scale", "frequency", "strength of a ripple", "one sample", "pulse anywhere"]
)
@pytest.mark.parametrize(("samples", "unit"), [(61, 1e-12), (5003, 1e9)])
def test_the_default_learns_plain_differences_at_any_length_and_unit(kind, samples, unit):
    random = np.random.default_rng(0)
    sets = [signals(kind, count, samples, random) for count in (300, 100)]
    paths = [save(f"{i}.npz", traces * unit, label=labels) for i, (traces, labels) in enumerate(sets)]
    assert train_and_test(*paths)["accuracy"] >= 0.9


@pytest.mark.parametrize("kind", ["spike before a loud part", "spike anywhere before it", "delay", "phase"])
def test_a_large_set_loses_nothing_to_cleaning_and_alignment(kind):
    random, time, labels = np.random.default_rng(0), np.arange(512), np.arange(4000) % 2
    second, noise = labels[:, None], random.normal(0, 1, (4000, 512))
    loud = noise * np.where(time > 250, 20, 1)
    traces = {
        "spike before a loud part": loud + 18 * second * (time == 100),
        "spike anywhere before it": loud + 18 * second * (time == random.integers(30, 200, (4000, 1))),
        "delay": noise + np.r_[np.zeros(200), random.normal(0, 5, 100), np.zeros(212)][time - 8 * second],
        "phase": noise + 3 * np.sin(np.pi * (time / 4 + second)),
    }[kind]
    path = save("set.npz", traces, label=labels)
    assert train_and_test(path, path, "--test-share", 0.1, "--epochs", 5)["accuracy"] > 0.97


def test_labels_that_mean_nothing_give_chance_even_where_traces_repeat():
    random = np.random.default_rng(0)
    source = np.repeat(np.arange(300), 4)
    traces = random.normal(0, 1, (300, 40))[source] + random.normal(0, 0.05, (1200, 40))
    labels = random.integers(0, 2, 300)[source]
    save("sources.npz", traces, label=labels, source=source)
    save("copies.npz", traces[4 * source], label=labels)
    for path in "sources.npz", "copies.npz":
        test = train_and_test(path, path, "--test-share", 0.4)
        assert test["traces"] == pytest.approx(480, abs=8)
        assert max(test["accuracy"], test["model"]["validation_balanced_accuracy"]) < 0.7


def test_the_threshold_keeps_its_rate_on_fresh_benign_traces():
    threats("test.npz", 16_000, 1, seed=99)
    rates = []
    for seed in range(12):
        rates.append(
            train_and_test(threats("set.npz", 1600, 1, seed), "test.npz", *QUICK, "--false-alarms", "5%")[
                "false_alarm_rate"
            ]
        )
    # With 100 held out, the rate is 5 in 101 on average, with a deviation of 0.02 each time.
    assert np.mean(rates) == pytest.approx(0.05, abs=0.018)
    assert result("guard", "test", "model.h5", "test.npz", "--false-alarms", 0.3)["false_alarm_rate"] == pytest.approx(
        0.3, abs=0.13
    )


def test_figures_follow_from_the_confusion_matrix_and_near_the_best_possible():
    traces, labels = bumps(4000, height=0.7, seed=1)
    kept = (labels != 2) | (np.arange(4000) < 1000)
    test = train_and_test(threats("set.npz", 2000, 0.7), save("test.npz", traces[kept], label=THREATS[labels[kept]]))
    counts = np.array(test["confusion"])
    assert test["classes"] == list(THREATS)
    assert list(counts.sum(1)) == [1000, 1000, 250, 1000]
    assert test["accuracy"] == pytest.approx(counts.trace() / counts.sum())
    assert test["balanced_accuracy"] == pytest.approx(np.mean(counts.diagonal() / counts.sum(1)))
    merge = np.eye(3)[[0, 1, 2, 1]]
    merged = merge.T @ counts @ merge
    assert test["merged_balanced_accuracy"] == pytest.approx(np.mean(merged.diagonal() / merged.sum(1)))
    # The likelihood ratio of each bump against none.
    ratios = 0.7 * (traces.reshape(-1, 8, 12)[:, ::2].sum(2) - 12 * 0.35) * [0, 1, 1, 1]
    assert test["balanced_accuracy"] == pytest.approx(np.mean(ratios.argmax(1) == labels), abs=0.04)


def test_a_rare_class_is_not_given_up():
    traces, labels = bumps(4000, height=1, classes=2)
    kept = (labels == 0) | (np.arange(4000) < 120)
    names = np.array(["normal", "attack"])
    fresh, truth = bumps(1000, height=1, classes=2, seed=1)
    test = train_and_test(
        save("set.npz", traces[kept], label=names[labels[kept]]), save("test.npz", fresh, label=names[truth])
    )
    assert min(test["recall"]) > 0.85


def test_a_dead_sensor_raises_an_alarm():
    traces, labels = bumps()
    traces[:40] = 0
    test = train_and_test(
        save("set.npz", traces, label=THREATS[labels]),
        save("dead.npz", traces[:40] + 118, label=["benign"] * 40),
        *QUICK,
    )
    assert (test["model"]["flat_traces"], test["test"]["flat"], test["false_alarm_rate"]) == (40, 40, 1)


def test_the_uniguard_preset_is_the_papers_network():
    options = (
        "--network",
        "uniguard",
        "--layers",
        2,
        "--units",
        12,
        "--window",
        6,
        "--epochs",
        12,
        "--learning-rate",
        0.01,
        "--batch-size",
        16,
    )
    test = train_and_test(threats("set.npz"), threats("test.npz", seed=1), *options)
    judge = test["model"]["judges"][0]
    assert judge["settings"] == {"window": 6, "steps": 16}
    recurrent = sum(2 * inputs + 2 * 3 * 12 * (inputs + 12 + 2) for inputs in (12, 24))
    assert judge["trainable_parameters"] == 32 * 10 + 97 * 12 + recurrent + 25 * 12 + 13 * 4
    assert test["accuracy"] > 0.9


def test_the_same_seed_gives_the_same_detector():
    threats("set.npz", 200, 1)
    first, again, other = (
        result("guard", "train", "set.npz", "--out", "model.h5", "--seed", seed) for seed in (1, 1, 2)
    )
    assert first == again
    assert first["strangers"] != other["strangers"]


@pytest.mark.parametrize(
    "options", [(), QUICK, ("--network", "conv(8,3) relu maxpool(2)", "--steps", 32, "--learning-rate", 0.01)]
)
def test_grad_cam_points_at_each_classs_bump(options):
    result("guard", "train", threats("set.npz"), "--out", "model.h5", *options)
    heats = result("guard", "explain", "model.h5", threats("test.npz", seed=1))["heats"]
    assert [heat["name"] for heat in heats] == list(THREATS)
    for label, heat in list(enumerate(heats))[1:]:
        assert heat["trace"] % 4 == label
        assert 24 * label - 3 <= heat["peak_sample"] < 24 * label + 15


@pytest.mark.parametrize("network", ["ascad", "conv(4,2) selu dense(10) selu"])
def test_grad_cam_points_at_each_key_bytes_leak(network):
    result(
        "profile",
        capture(2000).save("set.h5"),
        "--byte",
        "3,11",
        "--network",
        network,
        "--epochs",
        10,
        "--out",
        "model.h5",
    )
    heats = result("guard", "explain", "model.h5", "set.h5")["heats"]
    assert [(heat["name"], heat["peak_sample"] // 2) for heat in heats] == [("byte 3", 3), ("byte 11", 11)]


def test_measured_appliances_are_told_apart_as_well_as_by_minirocket():
    test = train_and_test(*(shared(f"data/appliances/plaid-{part}.npz") for part in ("train", "test")))
    assert (test["traces"], test["simulated"], test["false_alarm_rate"]) == (
        532,
        False,
        None,
    )  # five are copies of training traces
    assert test["accuracy"] >= 0.945
