"""The default search, on leaks that one small network or one leakage model would miss."""

import numpy as np
import pytest

from harness import KEY, SBOX, capture, result, weight

LAST_KEY = np.frombuffer(bytes.fromhex("d014f9a8c9ee2589e13f0cc8b6630ca6"), np.uint8)  # FIPS 197, appendix A
SHIFTED = [0, 5, 10, 15, 4, 9, 14, 3, 8, 13, 2, 7, 12, 1, 6, 11]


def in_noise(count, samples, leak, key=KEY, seed=0):
    """Unit noise, to which leak(traces, capture, first S-box outputs) adds."""
    data = capture(count, key=key, seed=seed)
    data.traces = np.random.default_rng(seed + 1).standard_normal((count, samples), np.float32)
    leak(data.traces, data, SBOX[data.plaintext ^ data.key])
    return data


def evaluate(data, *options):
    return result("evaluate", data.save("set.h5"), "--out", "report.json", "--draws", 200, *options)


def bits(values):
    return np.unpackbits(values[:, None], axis=1).astype(int)


def outcomes(found):
    return {trial["name"]: trial["outcome"] for trial in found["model"]["predictors"][0]["candidates"]}


@pytest.mark.parametrize(
    ("leakage", "value"),
    [
        ("sbox-hw", lambda _, out: weight(out[:, 0])),
        ("sbox-hd", lambda data, out: weight(out ^ data.plaintext ^ data.key)[:, 0]),
        ("sbox-bit3", lambda _, out: 3 * (out[:, 0] >> 3 & 1)),
        ("sbox-bits", lambda _, out: bits(out[:, 0]) @ [1, -1, 0.5, 0, 2, -2, 1, 0.1]),
        ("last-round-hw", lambda data, _: weight(np.argsort(SBOX)[data.ciphertext ^ LAST_KEY])[:, 0]),
        (
            "last-round-hd",
            lambda data, _: weight(np.argsort(SBOX)[data.ciphertext ^ LAST_KEY] ^ data.ciphertext[:, SHIFTED])[:, 0],
        ),
    ],
)
def test_it_finds_which_value_leaks_and_where(leakage, value):
    def leak(traces, data, out):
        traces[:, 17] += value(data, out) / 2

    found = evaluate(in_noise(2500, 40, leak), "--byte", 0)
    assert (found["leakage"], found["leakage_found"], found["bytes"][0]["rank"]) == (leakage, True, 1)
    assert found["bytes"][0]["evidence"]["peak_sample"] == 17


def test_one_network_gets_its_leakage_model_found_too():
    data = capture(1500, lambda _p, c, _k: weight(np.argsort(SBOX)[c ^ LAST_KEY] ^ c[:, SHIFTED]))
    found = evaluate(data, "--network", "ascad", "--epochs", 10)
    assert (found["leakage"], found["key"], found["model"]["effort"]) == ("last-round-hd", KEY, None)


def test_ciphertexts_alone_are_enough():
    data = capture(1500, lambda _p, c, _k: weight(np.argsort(SBOX)[c ^ LAST_KEY]))
    assert result("evaluate", data.save("set.h5", "plaintext"), "--effort", 0)["key"] == KEY


def test_varying_keys_reveal_a_leak_of_the_sbox_input():
    def leak(traces, data, _):
        traces[:, 7] += weight(data.plaintext ^ data.key)[:, 0]

    found = evaluate(in_noise(6000, 20, leak, key=None), "--byte", 0, "--effort", 0)
    assert (found["leakage"], found["leakage_found"], found["bytes"][0]["rank"]) == ("sbox-id", True, 1)


@pytest.mark.parametrize("samples", [30, 4000])
def test_a_template_reaches_the_channel_through_correlated_noise(samples):
    def leak(traces, _, out):
        # The noise beside the leak is the same, so the best filter takes it away, and leaves a variance of 2.
        common = 3 * np.random.default_rng(7).standard_normal(len(traces))
        traces[:, 10] += weight(out[:, 0]) + common
        traces[:, 11] += common

    found = evaluate(in_noise(3000, samples, leak), "--byte", 0, "--effort", 0, "--attack-traces", 1500)
    assert found["bytes"][0]["perceived_information"] == pytest.approx(np.log2(1 + 2 / 1.9) / 2, abs=0.07)


@pytest.mark.parametrize(
    "hum",
    [
        lambda _, chance: 30 * chance,
        lambda _, chance: 300 * chance,
        lambda time, chance: 100 * np.sin(time / 20 + 9 * chance),
        lambda time, chance: 20 * np.sin(time / 1.3 + 9 * chance),
    ],
)
def test_a_wandering_offset_or_a_hum_costs_nothing(hum):
    def leak(traces, data, out):
        traces += hum(np.arange(200), np.random.default_rng(7).standard_normal((len(traces), 1)))
        traces[:, 100] += 0.4 * weight(out ^ data.plaintext ^ data.key)[:, 0]

    found = evaluate(in_noise(3000, 200, leak), "--byte", 0, "--attack-traces", 1000)
    assert (found["leakage"], found["leakage_found"], found["model"]["alignment"]) == ("sbox-hd", True, None)
    assert found["bytes"][0]["perceived_information"] == pytest.approx(np.log2(1 + 0.16 * 2) / 2, abs=0.06)


def test_masking_is_found_under_a_wandering_offset():
    def leak(traces, _, out):
        random = np.random.default_rng(7)
        mask = random.integers(0, 256, len(traces), np.uint8)
        traces += 200 * random.standard_normal((len(traces), 1))
        traces[:, 5:9] += weight(mask)[:, None]
        traces[:, 25:29] += weight(mask ^ out[:, 0])[:, None]

    assert evaluate(in_noise(8000, 50, leak), "--byte", 0)["bytes"][0]["perceived_information"] > 0.05


def test_cross_validation_is_not_flattered_by_picking_from_a_long_trace():
    found = evaluate(in_noise(300, 6000, lambda *_: None), "--effort", 0, "--leakage", "sbox-hw")
    information = [predictor["candidates"][0]["information"] for predictor in found["model"]["predictors"]]
    # Picked with all traces, the best of 6,000 samples would seem to hold 0.04 bits.
    assert np.mean(information) < 0.015


def test_shares_in_single_samples_of_a_long_trace_are_found():
    def leak(traces, _, out):
        mask = np.random.default_rng(7).integers(0, 256, len(traces), np.uint8)
        traces[:, 101] += weight(mask)
        traces[:, 255] += weight(mask ^ out[:, 0])

    found = evaluate(in_noise(10_000, 400, leak), "--byte", 0, "--leakage", "sbox-hw")
    assert (found["leakage_found"], outcomes(found)["networks on pairs"]) == (True, "kept")
    assert found["bytes"][0]["evidence"]["peak_sample"] in (101, 255)


def test_a_leak_that_moves_with_nothing_to_align_on_is_convolved():
    def leak(traces, _, out):
        start = np.random.default_rng(7).integers(10, 110, len(traces))
        for offset in range(4):
            traces[np.arange(len(traces)), start + offset] += weight(out[:, 0]) - 4

    data = in_noise(6000, 128, leak)
    searched, templates = (evaluate(data, "--byte", 0, "--effort", effort) for effort in (1, 0))
    assert outcomes(searched)["convolutional network"] == "kept"
    assert searched["traces_to_90"] < templates["traces_to_90"] / 2


@pytest.mark.parametrize(("countermeasure", "elastic"), [(("--desync", 60), False), (("--delay", 8), True)])
def test_a_model_remembers_its_alignment(countermeasure, elastic):
    device = ("simulate", "aes", "--byte", 0, "--samples", 600, "--noise", 3, *countermeasure)
    result(*device, "--traces", 3000, "--random-keys", "--out", "open.ets")
    result(*device, "--traces", 40, "--key", KEY, "--seed", 1, "--out", "closed.ets")
    model = result("profile", "open.ets", "--byte", 0, "--leakage", "sbox-hw", "--effort", 0, "--out", "model.h5")
    assert model["alignment"]["elastic"] == elastic
    assert model["predictors"][0]["members"][0]["transforms"][0] == {"kind": "align", "linear": False}
    found = result("attack", "model.h5", "closed.ets")
    assert (found["key"][:2], found["bytes"][0]["evidence"]["aligned"]) == (KEY[:2], True)
    assert found["bytes"][0]["perceived_information"] > 0.4
    assert result("guard", "explain", "model.h5", "closed.ets")["heats"][0]["name"] == "byte 0, aligned"


@pytest.mark.parametrize("strength", [0, 0.2])
def test_candidates_that_learn_the_text_do_not_count(strength):
    def leak(traces, data, out):
        traces[:, :8] += 5 * bits(data.plaintext[:, 0])
        traces[:, 12] += strength * weight(out[:, 0])

    found = evaluate(in_noise(10_000, 16, leak), "--byte", 0)
    assert (found["leakage_found"], outcomes(found)["networks on components"]) == (strength > 0, "learns the text")
    assert found["bytes"][0]["perceived_information"] == pytest.approx(np.log2(1 + 2 * strength**2) / 2, abs=0.02)


def test_a_leak_as_weak_as_a_negative_verdict_states_is_found():
    options = ("--byte", 0, "--effort", 0, "--draws", 1)
    verdict = result("evaluate", in_noise(3000, 50, lambda *_: None).save("set.h5"), *options, "--out", "report.json")
    correlation = verdict["weakest_leak"]
    assert f"a correlation of {correlation:.2g} " in verdict["notes"][1]

    def found(share):
        def leak(traces, _, out):
            traces[:, 9] += weight(out[:, 0]) * share * correlation / np.sqrt(2 * (1 - correlation**2))

        runs = (
            result("evaluate", in_noise(3000, 50, leak, seed=seed).save("set.h5"), *options, "--out", "report.json")
            for seed in range(15)
        )
        return sum(run["leakage_found"] for run in runs)

    assert found(1) >= 11  # a rate of 90% falls short of this 1.3% of the time
    assert found(0.4) <= 6


def test_the_rank_of_a_two_byte_key_is_within_its_bounds():
    found = evaluate(capture(2000, noise=12), "--byte", "0,1", "--effort", 0, "--attack-traces", 100)
    curve, (first, second) = found["key_rank"], (byte["rank"] for byte in found["bytes"])
    assert (curve["traces"][-1], curve["attacks"][0], curve["attacks"][-1]) == (100, 9, 1)
    # Every pair of better bytes is a better key, and no pair of worse bytes is.
    assert first * second <= 2 ** curve["log2_high"][-1] * 1.001
    assert 2 ** curve["log2_low"][-1] <= 65536 - (257 - first) * (257 - second) + 1
    assert first * second > 1


def test_folds_attack_each_block_in_turn():
    data = capture(1000)
    runs = [evaluate(data, "--byte", 0, "--effort", 0, "--attack-traces", 300, "--fold", fold) for fold in range(3)]
    assert [run["attack"]["first_trace"] for run in runs] == [700, 400, 100]
    assert all(run["leakage_found"] and run["model"]["training_traces"] == 630 for run in runs)


def test_more_effort_tries_more():
    data = capture(600)
    tried = [set(outcomes(evaluate(data, "--byte", 0, "--effort", effort, "--epochs", 3))) for effort in range(3)]
    assert {"regression template", "pooled template"} == tried[0] < tried[1] < tried[2]
