"""The default evaluation on measured traces, and on a masked set from an independent simulator."""

import subprocess
import sys

import numpy as np
import pytest

from harness import KEY, result, shared


def test_lpc1313_gives_all_16_bytes_in_24_traces():
    found = result("evaluate", shared("data/aes/lpc1313.trs"), "--key", KEY, "--attack-traces", 250)
    assert (found["key"], found["key_confirmed"], found["leakage_found"]) == (KEY, True, True)
    assert np.median([byte["traces_to_90"] for byte in found["bytes"]]) <= 24


def test_dpav2_needs_the_key_likelihood():
    found = result("evaluate", shared("data/aes/dpav2.ets"), "--attack-traces", 5000)

    def mean_success(curves):
        return np.mean([curve["success_rate"][curve["traces"].index(2000)] for curve in curves])

    assert (found["leakage_found"], found["leakage"]) == (True, "last-round-hd")
    assert mean_success(found["bytes"]) >= 0.75
    assert mean_success(byte["other_likelihood"] for byte in found["bytes"]) < 0.1


def test_real_noise_shows_no_leakage():
    assert result("evaluate", shared("data/aes/no-leak.h5"))["verdict"] == "no leakage found"


@pytest.mark.parametrize(("shift", "goal"), [(0, 150), (50, 250)])
def test_a_masked_byte_falls_near_the_optimum(shift, goal):
    subprocess.run([sys.executable, "-B", shared("reference/make_masked.py"), "masked.h5", "1", str(shift)], check=True)
    found = result("evaluate", "masked.h5", "--byte", 2)
    assert found["leakage_found"]
    assert found["traces_to_90"] <= goal < found["bytes"][0]["other_likelihood"]["traces_to_90"]
