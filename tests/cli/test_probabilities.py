"""`attack` on anyone's probabilities, against the key likelihood written out in NumPy."""

from math import comb

import numpy as np
import pytest
from scipy.special import softmax

from harness import KEY, SBOX, Page, capture, refusal, result, weight

PRIOR = np.array([comb(8, k) for k in range(9)]) / 256
MADE = capture(120, noise=5)


def posteriors(byte, prior=PRIOR):
    """Those of the best possible model."""
    means = (MADE.traces[:, 2 * byte : 2 * byte + 2].mean(1) - 48) / 4 + np.random.default_rng(0).normal(0, 0.1, 120)
    return softmax(np.log(prior) - (means[:, None] - np.arange(9)) ** 2 / 25, 1)


def rank(byte, divisor, rows=slice(None)):
    labels = weight(SBOX[MADE.plaintext[rows, byte, None] ^ np.arange(256, dtype=np.uint8)])
    totals = np.take_along_axis(np.log(posteriors(byte)[rows] / divisor), labels, 1).sum(0)
    return 1 + (totals > totals[MADE.key[0, byte]]).sum()


def attack(values, *options):
    np.save("outputs.npy", values)
    return result("attack", "outputs.npy", MADE.save("traces.ets"), *options)


@pytest.mark.parametrize(("likelihood", "divisor"), [("key", PRIOR), ("label", 1)])
def test_ranks_follow_the_formula(likelihood, divisor):
    found = attack(
        np.stack([posteriors(byte) for byte in range(16)], 1), "--likelihood", likelihood, "--attack-traces", 30
    )
    assert [byte["rank"] for byte in found["bytes"]] == [rank(byte, divisor, slice(-30, None)) for byte in range(16)]
    assert max(byte["rank"] for byte in found["bytes"]) > 1


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (np.log(posteriors(5)), ()),
        (np.log(posteriors(5)) + np.arange(120)[:, None] * 1e3 - 5e4, ()),
        (np.asfortranarray(posteriors(5), ">f4"), ()),
        (posteriors(5, np.full(9, 1 / 9)), ("--balanced",)),
    ],
    ids=["logarithms", "logits", "other layout", "balanced"],
)
def test_every_form_gives_the_same_curve(values, options):
    plain, other = attack(posteriors(5), "--byte", 5), attack(values, "--byte", 5, *options)
    assert other["bytes"][0]["success_rate"] == pytest.approx(plain["bytes"][0]["success_rate"], abs=0.01)


def test_plaintexts_are_enough_and_the_report_draws():
    whole = attack(posteriors(5), "--byte", 5)
    np.save("texts.npy", MADE.plaintext)
    bare = result("attack", "outputs.npy", "--plaintexts", "texts.npy", "--key", KEY, "--byte", 5)
    assert bare["bytes"] == whole["bytes"]
    assert "Where the evidence is" not in Page(bare["report"]).texts("h2")


def test_a_uniform_model_knows_nothing_and_a_zero_is_survived():
    blind = attack(np.full((120, 256), 1 / 256), "--byte", 0)
    assert (blind["bytes"][0]["rank"], blind["leakage_found"]) == (128.5, False)
    labels = SBOX[MADE.plaintext[:, 0] ^ MADE.key[:, 0]]
    labels[7] ^= 1
    assert attack(np.eye(256)[labels], "--byte", 0)["bytes"][0]["rank"] == 1


@pytest.mark.parametrize(
    ("values", "options", "words"),
    [
        (posteriors(0), (), "--byte"),
        (posteriors(0)[:100], ("--byte", 0), "100 rows for 120"),
        (100 * posteriors(0), ("--byte", 0), "sums to 100"),
        (np.where(np.arange(120)[:, None] == 9, np.nan, posteriors(0)), ("--byte", 0), "row 9"),
        (posteriors(0), ("--byte", 0, "--leakage", "sbox-id"), "has 256"),
        (np.full((120, 2), 0.5), ("--byte", 0), "--leakage"),
    ],
)
def test_what_is_unclear_is_refused(values, options, words):
    np.save("outputs.npy", values)
    assert words in refusal("attack", "outputs.npy", MADE.save("traces.ets"), *options)
