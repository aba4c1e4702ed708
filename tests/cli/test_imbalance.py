"""The remedies for imbalanced labels, through the program."""

import numpy as np
import pytest

from harness import capture, refusal, result

DATA = capture(12_000, noise=6)
CHANNEL = np.log2(1 + 4 / 36) / 2


def evaluate(*options):
    return result(
        "evaluate", DATA.save("set.h5"), "--byte", 3, "--epochs", 8, "--draws", 200, "--out", "report.json", *options
    )


@pytest.mark.parametrize(
    "remedy", [("--loss", "cer"), ("--loss", "cer-shuffled"), ("--balance", "smote"), ("--balance", "class-weights")]
)
def test_a_remedy_moves_the_output_from_the_prior_and_is_not_divided_again(remedy):
    plain, mended = evaluate("--network", "ascad"), evaluate(*remedy)
    before, after = (run["model"]["predictors"][0]["members"][0] for run in (plain, mended))
    assert after["history"]["kl_divergence"][-1] > 3 * before["history"]["kl_divergence"][-1]
    assert after["class_counts"] == pytest.approx([8640 / 9] * 9)
    byte = mended["bytes"][0]
    assert byte["success_rate"] == byte["other_likelihood"]["success_rate"]
    assert byte["success_rate"][199] > plain["bytes"][0]["other_likelihood"]["success_rate"][199]
    assert mended["leakage_found"]
    assert 0 < byte["perceived_information"] < CHANNEL + 0.02


def test_the_ranking_loss_learns_the_posterior():
    assert evaluate("--loss", "ranking")["bytes"][0]["perceived_information"] == pytest.approx(CHANNEL, abs=0.025)


def test_smote_is_the_same_however_little_memory_is_allowed():
    data = capture(20_000).save("large.h5")
    options = (
        "profile",
        data,
        "--byte",
        0,
        "--leakage",
        "sbox-hw",
        "--balance",
        "smote",
        "--epochs",
        1,
        "--out",
        "model.h5",
    )
    assert result(*options, "--memory", 1)["predictors"] == result(*options)["predictors"]


def test_options_that_contradict_each_other_are_refused():
    assert "no class weights" in refusal("evaluate", "set.h5", "--loss", "cer", "--balance", "class-weights", status=2)
    assert "excludes" in refusal("evaluate", "set.h5", "--network", "ascad", "--effort", 2, status=2)
