"""The torch engine through the program. tests/nn/torch_engine_test.cpp checks it layer by layer."""

import os

import numpy as np
import pytest

from harness import KEY, capture, refusal, result, stored_model

pytestmark = pytest.mark.unsanitized
TORCH = ("--device", "torch-cpu")


@pytest.mark.parametrize("options", [(), ("--memory", 1, "--shift", 2), ("--balance", "smote")])
def test_both_engines_train_the_same_model(options):
    made = capture(1500)
    made.traces = np.tile(made.traces, 16)
    common = ("profile", made.save("traces.ets"), "--byte", "1,2", "--network", "ascad", "--epochs", 2, *options)
    result(*common, "--out", "cpu.h5")
    result(*common, *TORCH, "--out", "torch.h5")
    assert stored_model("torch.h5")["parameters"] == pytest.approx(stored_model("cpu.h5")["parameters"], abs=2e-3)


def test_a_model_moves_between_engines():
    found = result("evaluate", capture().save("traces.ets"), "--byte", 3, "--save-model", "model.h5", *TORCH)
    assert (found["key"][6:8], found["run"]["device"]) == (KEY[6:8], "torch-cpu")
    again = result("attack", "model.h5", "traces.ets")
    assert again["bytes"][0]["perceived_information"] == pytest.approx(
        found["bytes"][0]["perceived_information"], abs=1e-4
    )


def test_a_detector_trains_on_it():
    labels = np.arange(600) % 2
    np.savez(
        "traces.npz",
        traces=np.random.default_rng(0).normal(size=(600, 60)) + np.outer(labels, np.arange(60) < 30),
        label=labels,
    )
    paper = ("--network", "uniguard", "--layers", 1, "--units", 4, "--epochs", 12, "--learning-rate", 0.01)
    result("guard", "train", "traces.npz", *paper, "--test-share", 0.3, *TORCH, "--out", "detector.h5")
    assert result("guard", "test", "detector.h5", "traces.npz")["accuracy"] > 0.85


def test_an_absent_gpu_or_engine_is_an_error():
    run = ("evaluate", capture().save("traces.ets"), "--effort", 0, "--device")
    assert "no GPU" in refusal(*run, "cuda", env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    assert "./dev torch" in refusal(*run, "cuda:1", env=os.environ | {"SIDELIGHT_TORCH_ENGINE": "absent.so"})
    assert "unknown device" in refusal(*run, "gpu", status=2)
    assert os.listdir() == ["traces.ets"]
