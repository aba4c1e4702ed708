"""`info` names each fault that was planted, and none in a sound capture."""

import numpy as np
import pytest

from harness import capture, result

DATA = capture(400, noise=2)
WAVE = 40 * np.convolve(np.random.default_rng(0).normal(size=400), np.ones(3), "same")
NOISE = np.random.default_rng(1).normal(0, 8, (400, 400))
SOUND = (WAVE + NOISE).round()


def changed(array, index, value):
    array = array.copy()
    array[index] = value
    return array


@pytest.mark.parametrize(
    ("changes", "kinds"),
    [
        ({}, []),
        ({"traces": NOISE}, []),
        ({"traces": SOUND + 150 * np.sin(np.arange(400) / 3 + np.arange(400)[:, None])}, []),
        ({"traces": NOISE.round() // 8}, []),
        ({"traces": SOUND.clip(None, 100)}, ["constant samples", "clipping"]),
        ({"traces": changed(SOUND, slice(390, None), 0)}, ["constant traces"]),
        ({"traces": changed(SOUND, (slice(None), slice(50)), 0)}, ["constant samples"]),
        ({"traces": changed(SOUND, 77, SOUND[76])}, ["repeated traces"]),
        ({"traces": changed(SOUND, (5, 5), np.nan)}, ["nan"]),
        ({"traces": np.array([np.roll(trace, i % 21 - 10) for i, trace in enumerate(SOUND)])}, ["misalignment"]),
        ({"plaintext": changed(DATA.plaintext, slice(20, None, 2), 0)}, ["plaintexts"]),
        ({"plaintext": changed(DATA.plaintext, (slice(20, None), 3), np.arange(380) % 256)}, ["plaintexts"]),
        ({"plaintext": changed(DATA.plaintext, slice(20, None), DATA.plaintext[20:] & 127)}, ["plaintexts"]),
        ({"key": DATA.key ^ 1}, ["key"]),
    ],
)
def test_faults(changes, kinds):
    np.savez("set.npz", **DATA.arrays() | {"traces": SOUND} | changes)
    assert [problem["kind"] for problem in result("info", "set.npz")["problems"]] == kinds


def test_a_large_set_is_checked_at_both_ends():
    np.save("set.npy", changed(SOUND, slice(395, None), 0))
    info = result("info", "set.npy", "--max-traces", 50)
    assert (info["traces"], info["checked_traces"]) == (400, 50)
    assert "5 traces, starting at number 395" in info["problems"][0]["sentence"]
