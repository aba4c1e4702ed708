"""Each way to install Sidelight runs the main job away from the checkout."""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from harness import KEY, ROOT, capture

TOOLS = ROOT / ".env" / "build"
# The documented environment, as activating it and ./dev would leave it.
TOOLCHAIN = {name: value for name, value in os.environ.items() if not name.endswith("FLAGS")}
TOOLCHAIN |= {"PATH": f"{TOOLS}/bin:{os.environ['PATH']}", "CC": f"{TOOLS}/bin/gcc", "CXX": f"{TOOLS}/bin/g++"}
BARE = {"PATH": "/usr/bin:/bin"}


def output_of(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=1500, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def new_python(folder):
    output_of(TOOLS / "bin/python", "-m", "venv", "--without-pip", folder)
    return folder / "bin/python"


def pip(python, *arguments, **options):
    return output_of(TOOLS / "bin/python", "-m", "pip", "--python", python, *arguments, **options)


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    """An environment with `pip install git+file://…` of the tree as it stands, and the wheel that this built."""
    folder = tmp_path_factory.mktemp("from-git")
    for name in output_of("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (folder / "clone" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / "clone" / name)
    for step in "init", "add .", "-c user.name=test -c user.email= commit -m test":
        output_of("git", *step.split(), cwd=folder / "clone")
    commit = output_of("git", "rev-parse", "HEAD", cwd=folder / "clone").strip()
    # pip builds in a folder of its own choosing, which is the parent of the compiler's.
    launcher = folder / "cached"
    launcher.write_text(f'#!/bin/sh\nCCACHE_DIR="{ROOT}/.env/ccache" CCACHE_BASEDIR="${{PWD%/*}}" exec ccache "$@"\n')
    launcher.chmod(0o755)
    python = new_python(folder / "venv")
    environment = TOOLCHAIN | {"CMAKE_CXX_COMPILER_LAUNCHER": str(launcher)}
    # It keeps the wheel of a named commit in its cache.
    pip(python, "install", f"git+file://{folder}/clone@{commit}", "--cache-dir", folder / "cache", env=environment)
    shutil.rmtree(folder / "clone")
    return python, next((folder / "cache").glob("wheels/**/sidelight-*.whl"))


@pytest.fixture(scope="module")
def from_wheel(from_git, tmp_path_factory):
    python = new_python(tmp_path_factory.mktemp("from-wheel"))
    pip(python, "install", from_git[1])
    return python


def test_pip_installs_from_git(from_git):
    assert "Leakage found" in output_of(from_git[0], ROOT / "examples/evaluate.py", env=BARE)


def test_the_wheel_is_small_and_needs_only_glibc(from_git, from_wheel):
    assert from_git[1].stat().st_size < 60e6
    package = next(from_wheel.parents[1].glob("lib/python3.*/site-packages/sidelight"))
    assert {"py.typed", "_core.pyi", "licences"} <= {path.name for path in package.iterdir()}
    for binary in [*package.glob("**/*.so*"), package / "bin/sidelight"]:
        for name, path in re.findall(r"(\S+) => (.*) \(", output_of("ldd", binary, env=BARE)):
            assert path.startswith(str(package.parents[3])) or re.match(r"lib(c|m|dl|rt|pthread|resolv)\.", name), (
                binary
            )


def test_the_wheels_program_and_module_do_the_main_job(from_wheel):
    program = from_wheel.with_name("sidelight")
    capture().save("traces.ets")
    assert KEY in output_of(program, "evaluate", "traces.ets", "--save-model", "model.h5", env=BARE)
    output_of(program, "model", "export", "model.h5", "--out", "model.onnx", env=BARE)
    assert subprocess.run([program, "info", "absent"], env=BARE, capture_output=True).returncode == 1
    assert KEY in output_of(from_wheel, "-c", "import sidelight; print(sidelight.evaluate('traces.ets'))", env=BARE)


BESIDE_TORCH = """
import site, sys
site.addsitedir(sys.argv[1])
def with_torch():
    import h5py, onnx, torch
    layer = torch.nn.Conv1d(8, 8, 3)
    layer(torch.ones(64, 8, 500)).sum().backward()
    assert layer.bias.grad[0] == 64 * 498
def with_sidelight():
    import sidelight
    assert "site-packages" in sidelight.__file__
    for device in "cpu", "torch-cpu":
        found = sidelight.evaluate("traces.ets", byte=0, network="conv(64,1) conv(96,3) relu", epochs=2, device=device)
        assert found.bytes[0].rank == 1
    found.trained.export("model.onnx")
    try:
        sidelight.Model.from_network("traces.ets")
    except sidelight.Error as refusal:
        print(refusal)
"""


@pytest.mark.parametrize(
    "order", ["with_torch(); with_sidelight()", "with_sidelight(); with_torch(); with_sidelight()"]
)
def test_the_wheel_works_beside_pypis_torch(from_wheel, order):
    capture().save("traces.ets")
    engine = {"SIDELIGHT_TORCH_ENGINE": str(ROOT / "build/lib/libsidelight-torch.so"), "OMP_WAIT_POLICY": "passive"}
    assert "no layers" in output_of(
        from_wheel, "-c", BESIDE_TORCH + order, sysconfig.get_path("purelib"), env=BARE | engine
    )


def test_an_outside_cmake_project_finds_the_library():
    output_of(TOOLS / "bin/cmake", "--install", ROOT / "build", "--prefix", Path("first").resolve())
    prefix = Path("first").rename("moved").resolve()
    shutil.copytree(ROOT / "examples/cmake", "project")
    settings = (f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_FLAGS=-march=native")
    output_of("cmake", "-S", "project", "-B", "built", "-G", "Ninja", *settings, env=TOOLCHAIN)
    output_of("cmake", "--build", "built", env=TOOLCHAIN)
    assert KEY in output_of("built/evaluate", capture().save("traces.ets"), "report.html", env=BARE)
    assert KEY in output_of(prefix / "bin/sidelight", "evaluate", "traces.ets", env=BARE)
    assert str(ROOT / "build") not in output_of("ldd", "built/evaluate", prefix / "bin/sidelight")
