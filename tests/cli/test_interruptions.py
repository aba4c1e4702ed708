"""Every command that writes is killed at random moments, and has its disk filled."""

import os
import random
import shutil
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import capture, command, result, run

VICTIM = "dense(8) relu"
# Each writes in the working folder, and reads from the one that {} stands for.
WRITERS = {
    "convert": "convert {}/set.ets --out out.trs",
    "convert to npy": "convert {}/set.ets --out out.npy",
    "align": "align {}/set.ets --out out.ets",
    "info": "info {}/set.ets --out out.html",
    "snr": "snr {}/set.ets --out out.html",
    "ttest": "ttest {}/set.ets --leakage sbox-bit0 --byte 0 --out out.html",
    "cpa": "cpa {}/set.ets --out out.csv",
    "evaluate": "evaluate {}/set.ets --byte 0 --effort 0 --out out.html --save-model out.h5",
    "profile": "profile {}/set.ets --byte 0 --effort 0 --out out.h5",
    "attack": "attack {}/model.h5 {}/set.ets --out out.html",
    "model predict": "model predict {}/model.h5 {}/set.ets --out out.npy",
    "model export": "model export {}/wide.h5 --out out.onnx",
    "model import": "model import {}/network.onnx --out out.h5",
    "guard train": "guard train {}/queries.npz --epochs 1 --out out.h5",
    "guard test": "guard test {}/detector.h5 {}/queries.npz --out out.html",
    "guard explain": "guard explain {}/detector.h5 {}/queries.npz --out out.html",
    "guard adapt": "guard adapt {}/detector.h5 {}/queries.npz --out out.h5",
    "guard queries": "guard queries {}/queries --traffic benign --queries 200 --out out",
    "guard join": "guard join {}/queries {}/capture.bin --out out.ets",
    "sensor capture": "sensor capture simulated --queries {}/queries --out out.bin",
    "simulate aes": "simulate aes --traces 9000 --samples 1000 --out out.ets",
    "simulate accelerator": "simulate accelerator --victim {}/queries --queries 90 --out out.ets",
    "study run": "study run {}/study.toml --out out",
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    capture(2000).save(folder / "set.ets")
    labels = np.arange(900) % 2
    pattern = np.random.default_rng(1).normal(0, 4, 600)
    traces = np.random.default_rng(0).normal(size=(900, 600)) + pattern + np.outer(labels, np.arange(600) < 90)
    np.savez(folder / "queries.npz", traces=traces, label=np.array(["benign", "other"])[labels])
    (folder / "study.toml").write_text(
        'file = "set.ets"\nnetwork = "ascad"\nepochs = 3\ndraws = 20\nseed = [0, 1, 2, 3]'
    )
    for line in (
        "profile set.ets --byte 0 --effort 0 --attack-traces 300 --out model.h5",
        "profile set.ets --byte 0 --network dense(99) --epochs 1 --out wide.h5",
        "guard train queries.npz --epochs 1 --test-share 0.3 --out detector.h5",
    ):
        assert run(*line.split(), cwd=folder).returncode == 0
    result("guard", "queries", VICTIM, "--queries", 45, "--min-accuracy", 0, "--out", folder / "queries")
    result("sensor", "capture", "simulated", "--queries", folder / "queries", "--out", folder / "capture.bin")
    shutil.copy(Path(__file__).parents[1] / "fixtures" / "network.onnx", folder)
    return folder


def content_of(path):
    """Without the times that HDF5 may record, or the count of a study's jobs that ran now."""
    if h5py.is_hdf5(path):
        arrays = {}
        with h5py.File(path) as file:
            file.visititems(lambda name, own: arrays.update({name: own[:].tobytes()} if hasattr(own, "shape") else {}))
        return arrays
    before, _, after = path.read_bytes().partition(b'"jobs_run":')
    return before + after[1:]


def outputs(folder=Path(), unfinished=False):
    return {
        str(path.relative_to(folder)): content_of(path) if "partial" not in str(path) else None
        for path in folder.rglob("*")
        if path.is_file() and (unfinished or "partial" not in str(path))
    }


def is_sound(path, content, whole):
    """A capture keeps what was measured, and is sound at any length."""
    return whole[path].startswith(content) if path == "out.bin" else content == whole[path]


def empty_folder():
    for path in Path().iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.mark.parametrize("name", WRITERS)
def test_a_kill_leaves_whole_files_and_the_same_command_finishes(inputs, name):
    line = WRITERS[name].replace("{}", str(inputs)).split()
    start = time.monotonic()
    assert run(*line).returncode == 0
    seconds, whole = time.monotonic() - start, outputs()
    # Most of a run is not writing, so one kill waits for a file that has content, and one for the first of several.
    moments = [random.uniform(0.1, 0.6), random.uniform(0.6, 1), is_writing] + [has_placed] * (len(whole) > 1)
    for moment in moments:
        empty_folder()
        earlier = {"out.html": b"an earlier report"} if "out.html" in whole else {}
        for path, content in earlier.items():
            Path(path).write_bytes(content)
        with subprocess.Popen(command(*line), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            time.sleep(0 if callable(moment) else moment * seconds)
            while callable(moment) and process.poll() is None and not moment():
                pass
            process.kill()
        left = outputs()
        assert all(is_sound(path, own, whole) or own == earlier.get(path) for path, own in left.items()), moment
        assert earlier.keys() <= left.keys()
        # What may hold measurements is never replaced, so a command that did finish is not repeated.
        if left != whole:
            again = run(*line)
            assert again.returncode == 0, (moment, again.stderr)
            assert outputs(unfinished=True) == whole, moment


def is_writing():
    try:
        return any("partial" in str(path) and path.is_file() and path.stat().st_size > 0 for path in Path().rglob("*"))
    except FileNotFoundError:
        return False


def has_placed():
    return any(
        "partial" not in folder + name and name != "out.html" for folder, _, names in os.walk(".") for name in names
    )


@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk_is_one_clear_line_and_room_is_all_that_is_needed(inputs, name):
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"], capture_output=True).returncode != 0:
        pytest.skip("this system lets no test make a small file system of its own")
    line = WRITERS[name].replace("{}", str(inputs)).split()
    os.mkdir("small")
    script = """
        mount -t tmpfs -o size=12k none small && cd small && echo "an earlier report" >out.html && echo 1 >other || exit
        "$@" >../said 2>&1; echo $? >../status; cp -r . ../full
        mount -o remount,size=100m . && "$@" >/dev/null && cp -r . ../roomy"""
    done = subprocess.run(
        ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "-", *command(*line)],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    said = Path("said").read_text().splitlines()[-1]
    assert (Path("status").read_text(), "space" in said, "; " in said) == ("1\n", True, True), said
    full, roomy = outputs(Path("full")), outputs(Path("roomy"), unfinished=True)
    assert full.pop("out.html") == b"an earlier report\n"
    assert all(is_sound(path, content, roomy) for path, content in full.items())
    assert not [path for path in roomy if "partial" in path]
