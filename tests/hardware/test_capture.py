"""The capture program for 32-bit ARM, under qemu-user, on a mapped file behind which a thread plays the sensor."""

import fcntl
import os
import shutil
import signal
import struct
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from harness import ROOT

# In words, as docs/hardware.md gives them.
IDENTITY, SHAPE, CLOCK, RUN, OUTPUT, PACE, WAITING, DATA, DELAY = 0, 1, 2, 3, 4, 5, 6, 7, 32
# For four sensors, the setting at which the rising edge is in the middle.
CENTRED = [5, 17, 40, 63]


@pytest.fixture(scope="module")
def program():
    if not (shutil.which("arm-linux-gnueabihf-g++") and shutil.which("qemu-arm")):
        pytest.skip("Debian's g++-arm-linux-gnueabihf and qemu-user are not installed")
    subprocess.run([ROOT / "dev", "board"], check=True)
    return ["qemu-arm", str(ROOT / "build" / "arm" / "sidelight-capture")]


@pytest.fixture
def registers(in_own_folder):
    mapped = np.memmap("uio0", "<u4", "w+", shape=64)
    mapped[[IDENTITY, SHAPE, CLOCK]] = 0x534C5444, 1 << 24 | 32 << 8 | 4, 10_000_000
    return mapped


@pytest.fixture
def sensor(registers):
    def play():
        while not done.is_set():
            if registers[RUN] == 0:
                registers[WAITING] = 0
            elif registers[RUN] == 1:
                counts = np.clip(16 + 5 * (CENTRED - registers[DELAY : DELAY + 4].astype(int)), 0, 32).tolist()
                words = (
                    sum(counts) * ((registers[PACE] >> 16) + 1),
                    int.from_bytes(bytes(counts), "little"),
                    (1 << counts[registers[OUTPUT] >> 8]) - 1,
                )
                registers[DATA], registers[WAITING] = words[registers[OUTPUT] & 3], 16
                registers[RUN] = 3
            time.sleep(0)

    done = threading.Event()
    player = threading.Thread(target=play)
    player.start()
    yield registers
    done.set()
    player.join()


def refusal(program, *arguments, status=1):
    done = subprocess.run([*program, *arguments], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1), done.stderr
    return done.stderr


def test_it_calibrates_and_captures(program, sensor):
    done = subprocess.run([*program, "uio0", "--period", "50", "--readings", "1000"], capture_output=True, check=True)
    assert sensor[DELAY : DELAY + 4].tolist() == CENTRED
    assert "Sensor 2: coarse 2, fine 8, 16 of 32 taps" in done.stderr.decode()
    assert struct.unpack("<8s7I", done.stdout[:36]) == (b"SLSENSOR", 1, 10_000_000, 50, 50, 4, 32, 0)
    assert np.frombuffer(done.stdout[68:], "<u4").tolist() == [50 * 64] * 1000
    assert sensor[RUN] == 0


@pytest.mark.parametrize("stop", ["interrupt", "close"])
def test_the_sensor_is_stopped_however_a_capture_ends(program, sensor, stop):
    with subprocess.Popen([*program, "uio0"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.read(1000)
        if stop == "close":
            process.stdout.close()
        else:
            # Nobody reads, so it may be stuck in a write.
            while process.poll() is None:
                time.sleep(0.2)
                process.send_signal(signal.SIGINT)
    assert (process.returncode, sensor[RUN]) == (stop == "close", 0)


def test_what_is_not_a_working_sensor_is_refused(program, registers):
    Path("empty").touch()
    Path("other").write_bytes(bytes(range(256)))
    assert "cannot be opened" in refusal(program, "absent")
    assert "is not a device" in refusal(program, "empty")
    assert "is not a Sidelight sensor" in refusal(program, "other")
    assert Path("other").read_bytes() == bytes(range(256))
    assert "the average cannot be 20; give 1 to 14" in refusal(
        program, "uio0", "--period", "14", "--average", "20", status=2
    )
    assert "no whole number" in refusal(program, "uio0", "--period", "1e3", status=2)
    assert "check that sample_clk runs" in refusal(program, "uio0")
    holder = os.open("uio0", os.O_RDWR)
    fcntl.flock(holder, fcntl.LOCK_EX)
    assert "is in use" in refusal(program, "uio0")
    os.close(holder)
