"""A real scheduler and real workers, on loopback."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster

import sidelight
from harness import KEY, PYTHON_PATH, capture, refusal, result

STUDY = """
file = "traces.ets"
network = "ascad"
epochs = {epochs}
scored-epochs = 2
draws = 50
learning-rate = [0.001, 0.005]
seed = [0, 1, 2, 3]
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Its workers are in another folder than the tests."""
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster) as connected,
    ):
        connected.folder = tmp_path_factory.mktemp("workers")
        with worker(connected):
            yield connected


@contextmanager
def worker(client):
    count = len(client.nthreads())
    arguments = [client.scheduler.address, "--nthreads=1", "--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
    process = subprocess.Popen(
        [sys.executable, "-m", "dask", "worker", *arguments],
        env=os.environ | PYTHON_PATH,
        cwd=client.folder,
        stderr=subprocess.DEVNULL,
    )
    try:
        client.wait_for_workers(count + 1, 60)
        yield process
    finally:
        process.kill()
        process.wait()


def start(client, *arguments):
    line = [sys.executable, "-m", "sidelight", *map(str, arguments), "--json", "--scheduler", client.scheduler.address]
    return subprocess.Popen(
        line, env=os.environ | PYTHON_PATH, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def finish(process):
    out, problems = process.communicate(timeout=200)
    assert process.returncode == 0, problems
    return json.loads(out)


def jobs_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def wait_until(holds):
    deadline = time.monotonic() + 100
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def long_capture(count):
    made = capture(count, key=None if count == 700 else KEY)
    noise = np.random.default_rng(3).integers(0, 99, (count, 300), np.int16)
    made.traces = np.hstack([noise, made.traces, noise[:, ::-1] // 2])
    return made


@pytest.mark.parametrize(
    ("call", "count", "keywords"),
    [
        (sidelight.snr, 600, {}),
        (sidelight.snr, 600, {"labels": "labels.npy", "max_traces": 500}),
        (sidelight.snr, 600, {"transform": "align standardise poi(300)", "leakage": "sbox-hw", "byte": 3}),
        (sidelight.cpa, 600, {}),
        (sidelight.cpa, 700, {"byte": 5}),
        (
            sidelight.cpa,
            600,
            {
                "order": 2,
                "window": "290:330",
                "target": "hw(own[plaintext[i] ^ key[i]])",
                "tables": {"own": "table.npy"},
                "byte": 0,
            },
        ),
    ],
)
def test_bands_give_the_same_bits_as_a_local_run(client, call, count, keywords):
    made = long_capture(count)
    np.save("labels.npy", made.plaintext[:, 0] % 7)
    np.save("table.npy", np.arange(256, dtype=np.uint8)[::-1])
    before = jobs_run(client)
    there, here = call(made.save("traces.ets"), **keywords, scheduler=client), call("traces.ets", **keywords)
    assert jobs_run(client) >= before + 2
    np.testing.assert_equal([dict(byte) for byte in there.bytes], [dict(byte) for byte in here.bytes])
    assert repr(there) == repr(here)


@pytest.mark.parametrize("groups", [("--leakage", "sbox-bit0", "--byte", 2), ("second.npy",)])
def test_stretches_of_a_t_test_merge(client, groups):
    made = capture(13_000)
    np.save("first.npy", made.traces + 1e6)
    np.save("second.npy", made.traces[:9000] * 1.05 + 1e6)
    arguments = ("ttest", "first.npy" if len(groups) == 1 else made.save("traces.ets"), *groups)
    there, here = finish(start(client, *arguments)), result(*arguments)
    assert there["groups"] == here["groups"]
    for theirs, ours in zip(there["orders"], here["orders"], strict=True):
        assert theirs["t"] == pytest.approx(ours["t"], abs=2e-4)


def test_killing_a_worker_or_the_client_loses_nothing(client):
    capture(3000).save("traces.ets")
    Path("own.toml").write_text(STUDY.format(epochs=300))
    with worker(client) as doomed:
        first = start(client, "study", "run", "own.toml")
        wait_until(lambda: any(Path().glob("own.study/jobs/*.json")) and all(client.processing().values()))
        doomed.kill()
        wait_until(lambda: len(list(Path().glob("own.study/jobs/*.json"))) >= 4)
        first.send_signal(signal.SIGINT)
        assert "carries on" in first.communicate(timeout=60)[1]
    there = finish(start(client, "study", "run", "own.toml"))
    assert (there["jobs"], there["jobs_run"] <= 4) == (8, True)
    assert there["experiments"] == result("study", "run", "own.toml", "--out", "local.study")["experiments"]


def test_one_run_outlives_a_worker(client):
    capture(3000).save("traces.ets")
    Path("own.toml").write_text(STUDY.format(epochs=200))
    wait_until(lambda: len(client.nthreads()) == 1)
    with worker(client) as doomed:
        running = start(client, "study", "run", "own.toml")
        wait_until(lambda: all(client.processing().values()))
        doomed.kill()
        assert finish(running)["jobs_run"] == 8


def test_a_study_of_guarding_simulates_on_the_workers_too(client):
    Path("own.toml").write_text(
        'subject = "guard"\nvictim = "dense(24) relu"\nqueries = 900\nfalse-alarms = [0.05, 0.1]'
    )
    before = jobs_run(client)
    there = sidelight.run_study("own.toml", scheduler=client.scheduler.address)
    assert jobs_run(client) == before + 3
    here = sidelight.run_study("own.toml", out="local.study", threads=1)
    np.testing.assert_equal(
        [dict(row) for row in there.experiments[0].rows], [dict(row) for row in here.experiments[0].rows]
    )


def test_a_worker_that_sees_another_file_refuses(client):
    capture().save("traces.ets")
    capture(seed=1).save(client.folder / "traces.ets")
    with pytest.raises(sidelight.Error, match=r"on a worker: .*shared file system"):
        sidelight.snr("/proc/self/cwd/traces.ets", scheduler=client)


def test_the_program_alone_points_to_python():
    assert "python -m sidelight" in refusal(
        "snr", capture().save("traces.ets"), "--scheduler", "tcp://127.0.0.1:1", status=2
    )
