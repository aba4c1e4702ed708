"""The default evaluation on measured traces, and on a masked set from an independent simulator."""

import subprocess
import sys

import numpy as np

from harness import KEY, result, shared


def test_lpc1313_gives_all_16_bytes():
    found = result("evaluate", shared("data/aes/lpc1313.trs"), "--key", KEY, "--attack-traces", 250)
    assert (found["key"], found["key_confirmed"], found["leakage_found"]) == (KEY, True, True)


def test_dpav2_needs_the_key_likelihood():
    found = result("evaluate", shared("data/aes/dpav2.ets"), "--leakage", "last-round-hd", "--attack-traces", 5000)

    def mean_success(curves):
        return np.mean([curve["success_rate"][curve["traces"].index(2000)] for curve in curves])

    assert found["leakage_found"]
    assert mean_success(found["bytes"]) >= 0.55
    assert mean_success(byte["other_likelihood"] for byte in found["bytes"]) < 0.1


def test_real_noise_shows_no_leakage():
    assert result("evaluate", shared("data/aes/no-leak.h5"))["verdict"] == "no leakage found"


def test_a_masked_byte_falls_within_350_traces():
    subprocess.run([sys.executable, "-B", shared("reference/make_masked.py"), "masked.h5", "1"], check=True)
    found = result("evaluate", "masked.h5", "--byte", 2)
    assert found["leakage_found"]
    assert found["traces_to_90"] <= 350 < found["bytes"][0]["other_likelihood"]["traces_to_90"]
