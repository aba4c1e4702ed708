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


@pytest.mark.parametrize(
    ("path", "shape", "key"),
    [
        ("dpav2.ets", (20_000, 50), "0000000000000003243f6a8885a308d3"),
        ("lpc1313.trs", (1000, 625), KEY),
        ("stm32-em", (300, 5000), "179e481628aed2a6abf7158809cf4f3c"),
        ("cw-lite", (100, 5000), "4834636b33726d346e2d6c3333743432"),
        ("cw-aligned", (50, 5000), KEY),
        ("../formats/aes128-simulated.trs", (500, 1920), "0fec9ca47fb2f2fd4df14dcb93aa4967"),
    ],
)
def test_cpa_gives_the_known_key(path, shape, key):
    found = result("cpa", shared(f"data/aes/{path}"))
    assert ((found["traces"], found["samples"]), found["key"]) == (shape, key)


def test_jitter_hides_every_byte_until_it_is_aligned():
    def first(path):
        return sum(byte["rank"] == 1 for byte in result("cpa", path)["bytes"])

    jitter = shared("data/aes/cw-jitter")
    assert (first(jitter), first(shared("data/aes/no-leak.h5"))) == (0, 0)
    assert "misalignment" in [problem["kind"] for problem in result("info", jitter)["problems"]]
    assert first(result("align", jitter)["file"]) == 16
    assert result("align", jitter, "--reference", "1200:1600")["shifts"] == [-312, 468]


@pytest.mark.parametrize(
    ("path", "shape", "fields"),
    [
        ("../aes/fpga-csv", (100, 701), {"plaintext", "ciphertext", "key"}),
        ("example_v1.trs", (1, 528), None),
        ("example_v2.trs", (1, 528), None),
        ("test.ets", (200, 33), None),
        ("pulse.trc", (1, 502), set()),
        ("pulse_sequence.trc", (20, 502), set()),
        ("lecroy-csv", (5, 502), set()),
        ("v5.mat", (1000, 16), set()),
        ("v73.mat", (20, 362), None),
        ("cw310-project.zip", (100, 1200), {"plaintext", "ciphertext", "key"}),
    ],
)
def test_samples_of_formats_open(path, shape, fields):
    info = result("info", shared(f"data/formats/{path}"))
    assert (info["traces"], info["samples"]) == shape
    assert fields in (None, set(info["fields"]))


def test_a_divided_clock_is_not_taken_for_a_shift_by_one_round():
    info = result("info", shared("data/formats/cw310-project.zip"))
    assert [problem["kind"] for problem in info["problems"]] == ["plaintexts"]


def test_the_em_traces_are_over_range():
    assert result("info", shared("data/aes/stm32-em"))["over_range"] == 5009
