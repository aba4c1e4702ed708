"""Transforms against NumPy and SciPy, alignment, and what models remember."""

import numpy as np
import pytest
from scipy import ndimage, signal

from harness import KEY, capture, refusal, result, stored

DATA = capture(500)
WALK = np.random.default_rng(0).normal(size=(60, 400)).cumsum(1)
CENTRED = WALK - WALK.mean(0)


def filtered(taps):
    return ndimage.convolve1d(WALK, taps, mode="mirror")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("window(10:20, 5:7) scale(-2)", -2 * WALK[:, [*range(10, 20), 5, 6]]),
        ("average(3) abs", abs(WALK[:, :399].reshape(60, -1, 3).mean(2))),
        ("smooth(5)", ndimage.uniform_filter1d(WALK, 5, mode="mirror")),
        ("lowpass(0.1)", filtered(signal.firwin(81, 0.1, fs=1))),
        ("highpass(0.05)", WALK - filtered(signal.firwin(161, 0.05, fs=1))),
        ("bandpass(0.125,0.25)", filtered(signal.firwin(65, 0.25, fs=1) - signal.firwin(65, 0.125, fs=1))),
        ("resample(0.25)", filtered(signal.firwin(65, 0.125, fs=1))[:, ::4]),
        ("standardize", CENTRED / WALK.std(0)),
        ("normalise", (WALK - WALK.mean(1, keepdims=True)) / WALK.std(1, keepdims=True)),
        ("square", CENTRED**2),
        ("products(1:3,7:10)", (CENTRED[:, 1:3, None] * CENTRED[:, None, 7:10]).reshape(60, -1)),
        ("window(4:7) products", CENTRED[:, [4, 4, 4, 5, 5, 6]] * CENTRED[:, [4, 5, 6, 5, 6, 6]]),
    ],
)
def test_each_step(text, expected):
    np.save("set.npy", WALK)
    assert np.allclose(stored("set.npy", "--transform", text)["traces"], expected, 1e-5, 1e-4)


def test_components_and_resampling_by_any_ratio():
    np.save("set.npy", WALK + 1e6)
    left, sizes, _ = np.linalg.svd(CENTRED, full_matrices=False)
    assert np.allclose(abs(stored("set.npy", "--transform", "pca(3)")["traces"]), abs(left * sizes)[:, :3], 0, 0.05)
    np.save("wave.npy", np.sin(0.3 * np.arange(400)))
    for ratio in 0.7, 2.5:
        (wave,) = stored("wave.npy", "--transform", f"resample({ratio})")["traces"]
        assert np.allclose(wave[30:-30], np.sin(0.3 * np.arange(len(wave)) / ratio)[30:-30], 0, 0.01)


@pytest.mark.parametrize(
    "text", ["blur(3)", "lowpass(100)", "pca", "pca(2.5)", "window(9:3)", "bandpass(.2,.1)", "abs(", "square(2)"]
)
def test_wrong_steps(text):
    refusal("info", "set.npy", "--transform", text, status=2)


def long_capture(samples, shifts=0):
    """Each byte leaks at a place of its own, among noise and a pattern that all traces share."""
    random = np.random.default_rng(1)
    traces = random.normal(0, 3, (500, samples)) + random.normal(0, 15, samples)
    traces[:, np.arange(32) * (samples // 50) + samples // 5] += DATA.traces - 64
    moves = random.integers(-shifts, shifts + 1, 500)
    np.savez("set.npz", **DATA.arrays() | {"traces": np.array(list(map(np.roll, traces, moves))).astype("i1")})
    return "set.npz"


@pytest.mark.parametrize("text", ["poi(40)", "window(100:900) poi(60) pca(40)", "align lowpass(0.45) poi(40)"])
def test_models_remember(text):
    file = long_capture(1000, 30 * ("align" in text))
    options = ("--transform", text, "--effort", 0, "--attack-traces", 100)
    whole = result("evaluate", file, *options, "--save-model", "model.h5")
    assert [step["step"] for step in whole["model"]["transforms"]] == text.split()
    assert whole["key"] == KEY
    later = result("attack", "model.h5", file)
    assert [byte["perceived_information"] for byte in later["bytes"]] == [
        byte["perceived_information"] for byte in whole["bytes"]
    ]
    assert "also used in profiling" in result("attack", "model.h5", file, "--attack-traces", 300)["sentence"]


def test_a_detector_remembers():
    labels = np.arange(600) % 2
    traces = np.random.default_rng(0).normal(size=(600, 300))
    traces[:, 250:254] += 3 * labels[:, None]
    np.savez("set.npz", traces=traces, label=labels)
    trained = result("guard", "train", "set.npz", "--transform", "poi(10)", "--test-share", 0.3, "--out", "model.h5")
    assert trained["samples"] == 10
    assert result("guard", "test", "model.h5", "set.npz")["accuracy"] > 0.95


def test_points_are_not_chosen_on_the_traces_that_are_tested():
    np.savez("set.npz", **DATA.arrays() | {"traces": np.random.default_rng(0).normal(size=(500, 5000))})
    found = result("snr", "set.npz", "--transform", "poi(2)", "--byte", 0)
    assert (found["traces"], found["leakage_found"]) == (pytest.approx(400, abs=30), False)
    np.save("fixed.npy", WALK + 500 * (np.arange(400) == 300))
    np.save("random.npy", WALK[::-1])
    assert result("ttest", "fixed.npy", "random.npy", "--transform", "poi(3)")["orders"][0]["sample"] == 300


@pytest.mark.parametrize("shifts", [0, 200])
def test_evaluate_finds_its_own_windows(shifts):
    found = result("evaluate", long_capture(30_000, shifts), "--draws", 20)
    assert (found["key"], found["model"]["found_windows"]) == (KEY, True)
    assert found["model"]["samples"] < 2000
    assert found["bytes"][3]["evidence"]["peak_sample"] == pytest.approx(9900, abs=400)


@pytest.mark.parametrize("options", [(), ("--reference", "400:500"), ("--elastic",)])
def test_align(options):
    file = long_capture(1000, 100)
    assert result("cpa", file)["key"] != KEY
    found = result("align", file, *options)
    assert (found["file"], found["dtype"]) == ("set.aligned.ets", "int8")
    assert found["shifts"][1] - found["shifts"][0] == pytest.approx(200, abs=5) or options == ("--elastic",)
    assert result("cpa", found["file"])["key"] == KEY


def test_align_keeps_to_the_part_that_can_be_aligned():
    random = np.random.default_rng(2)
    traces = random.normal(0, 1, (200, 2000))
    traces[:, 300:600] += random.normal(0, 3, 300)
    traces[:, 1000:] *= 7
    moves = random.integers(-50, 50, 200)
    np.save("set.npy", np.array(list(map(np.roll, traces, moves))))
    result("align", "set.npy", "--out", "aligned.npy")
    assert np.load("aligned.npy")[:, 360:540].std(0).mean() < 1.1


def test_aligned_traces_are_left_alone():
    result("align", DATA.save("set.h5"), "--out", "same.npy")
    assert np.array_equal(np.load("same.npy"), DATA.traces)
