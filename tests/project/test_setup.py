"""How ./dev finds or fetches a package manager, against a local copy of the release."""

import hashlib
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import ROOT

# Makes the folder that it is asked for, and records each call.
MANAGER = '#!/bin/sh\necho "${0##*/} $*" >>"$HOME/calls"\nmkdir -p "$5"\n'
TOOLS = ["bash", "chmod", "curl", "mkdir", "mv", "rm", "sha256sum", "uname"]
PLATFORM = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}[platform.machine()]


@pytest.fixture(autouse=True)
def bare_machine(in_own_folder):
    for folder in "bin", "release":
        Path(folder).mkdir()
    for tool in TOOLS:
        if not (found := shutil.which(tool, path=f"{ROOT}/.env/build/bin:{os.environ['PATH']}")):
            pytest.skip(f"{tool} is not installed")
        Path("bin", tool).symlink_to(found)
    Path("release", f"micromamba-{PLATFORM}").write_text(MANAGER)
    Path("wanted.yml").write_text("first")
    shutil.copy(ROOT / "environments/setup.sh", "setup.sh")


def pin_local_release():
    checksum = hashlib.sha256(MANAGER.encode()).hexdigest()
    Path("setup.sh").write_text(re.sub("[0-9a-f]{64}", checksum, Path("setup.sh").read_text()))


def ensure():
    here = Path.cwd()
    script = "set -euo pipefail; envs=$HOME/envs; source ./setup.sh; ensure_environment tools wanted.yml"
    variables = {"PATH": f"{here}/bin", "HOME": str(here), "SIDELIGHT_MICROMAMBA_URL": f"file://{here}/release"}
    return subprocess.run([here / "bin/bash", "-c", script], env=variables, capture_output=True, text=True)


def calls():
    return [line.split()[0] for line in Path("calls").read_text().splitlines()] if Path("calls").exists() else []


@pytest.mark.parametrize("name", ["micromamba", "mamba", "conda"])
def test_an_installed_manager_is_used(name):
    Path("bin", name).write_text(MANAGER)
    Path("bin", name).chmod(0o755)
    assert ensure().returncode == 0
    assert calls() == [name]
    assert not Path("envs/bin").exists()


def test_with_none_micromamba_is_fetched_and_an_environment_is_made_once():
    pin_local_release()
    assert ensure().returncode == ensure().returncode == 0
    assert calls() == ["micromamba"]
    Path("wanted.yml").write_text("second")
    shutil.rmtree("release")
    assert ensure().returncode == 0
    assert calls() == ["micromamba"] * 2


def test_a_download_with_the_wrong_checksum_is_never_run():
    done = ensure()
    assert done.returncode == 1
    assert "wrong checksum" in done.stderr
    assert (calls(), list(Path("envs/bin").iterdir())) == ([], [])


def test_a_failed_download_says_what_to_install():
    shutil.rmtree("release")
    done = ensure()
    assert done.returncode == 1
    assert "install micromamba, mamba or conda" in done.stderr
