"""Flaws that real campaigns have must not change the verdict."""

import numpy as np
import pytest

from harness import capture, result


def evaluate(data, *options):
    return result("evaluate", data.save("set.h5"), "--byte", 0, "--epochs", 15, "--out", "report.json", *options)


def rearranged(data, rows):
    for name, array in data.arrays().items():
        setattr(data, name, array[rows])
    return data


def repeated(rows, noise=4):
    """Encrypts some plaintexts again, with fresh noise."""
    data = rearranged(capture(len(rows), noise=0), rows)
    data.traces = data.traces + np.random.default_rng(1).normal(0, noise, data.traces.shape)
    return data


def test_the_fixed_half_of_a_fixed_versus_random_capture_is_left_out():
    data = repeated(np.arange(3000) * (np.arange(3000) % 2))
    found, random_half = evaluate(data), evaluate(rearranged(data, slice(1, None, 2)))
    assert found["leakage_found"]
    assert found["bytes"] == random_half["bytes"]
    assert (found["model"]["left_out"]["fixed_text"], found["attack"]["left_out"]["fixed_text"]) == (1200, 300)


def test_plaintexts_repeated_for_averaging_still_show_the_leak():
    assert evaluate(repeated(np.arange(3000) // 10))["leakage_found"]


@pytest.mark.parametrize(
    ("where", "value", "fault"), [(slice(None), 32767, "flat"), (slice(None), 0, "flat"), (slice(2), 9.9e37, "wild")]
)
def test_a_saturated_or_missed_trace_does_not_drown_the_others(where, value, fault):
    data = capture(3000)
    data.traces = data.traces.astype("f4") + 20_000
    clean = evaluate(data)
    for row in 7, 2300, 2900:  # in training, validation and attack
        data.traces[row, where] = value
    found = evaluate(data)
    assert found["traces_to_90"] <= clean["traces_to_90"] + 2
    assert found["model"]["left_out"][fault] == 2
    assert "starting at number 7" in found["notes"][0]


def test_attack_finds_the_held_back_traces_after_some_were_left_out():
    data = capture(1000)
    data.traces[[5, 799]] = 0
    result("profile", data.save("set.h5"), "--byte", 0, "--attack-traces", 200, "--epochs", 5, "--out", "model.h5")
    found = result("attack", "model.h5", "set.h5")
    assert (found["attack"]["first_trace"], found["attack"]["traces"], found["leakage_found"]) == (800, 200, True)


@pytest.mark.parametrize("rows", [0, slice(400), -1])
def test_a_few_other_keys_do_not_turn_off_the_control(rows):
    data = capture(4000, lambda p, *_: 8 * np.unpackbits(p[:, :1], axis=1), noise=0.3)
    data.key[rows] = 0
    found = evaluate(data, "--network", "ascad")
    assert (found["leakage_found"], found["bytes"][0]["finding"]) == (False, "not beyond the text")
    assert not evaluate(data)["leakage_found"]


def test_a_text_byte_that_never_changes_is_not_called_safe():
    data = capture(500)
    data.plaintext[:, 0] = 0
    data.ciphertext[:] = 0
    found = evaluate(data)
    assert (found["verdict"], found["bytes"][0]["finding"]) == ("inconclusive", "not measured")


def test_one_plaintext_under_random_keys_can_be_evaluated():
    data = capture(1500, key=None)
    data.key ^= data.plaintext
    data.plaintext[:] = data.ciphertext[:] = 0
    assert evaluate(data)["leakage_found"]
