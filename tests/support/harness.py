"""Runs the built program, and writes small captures without its help."""

import json
import os
import re
import subprocess
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path

import h5py
import numpy as np
import pytest
from Crypto.Cipher import AES

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SIDELIGHT_BUILD", ROOT / "build"))
PROGRAM = BUILD / "bin" / "sidelight"
# In seconds. The sanitizers slow a command tenfold.
PATIENCE = 3000 if "SIDELIGHT_BUILD" in os.environ else 300
PYTHON_PATH = {"PYTHONPATH": str(BUILD / "python")}
KEY = "2b7e151628aed2a6abf7158809cf4f3c"
# For runs whose result only has to be repeatable.
QUICK = ("--byte", 1, "--epochs", 2, "--draws", 20)


def _times(a, b):
    product = 0
    for _ in range(8):
        product ^= a * (b & 1)
        a, b = (a << 1) ^ (0x11B * (a >> 7)), b >> 1
    return product


def _substitute(byte):
    inverse = next((b for b in range(256) if _times(byte, b) == 1), 0)
    spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4
    return (spread ^ spread >> 8) & 255 ^ 0x63


SBOX = np.array([_substitute(byte) for byte in range(256)], np.uint8)


def weight(values):
    return np.bitwise_count(values).astype(int)


def command(*arguments):
    return [str(part) for part in (PROGRAM, *arguments)]


def run(*arguments, **options):
    return subprocess.run(
        command(*arguments), capture_output=True, text=True, errors="replace", timeout=PATIENCE, **options
    )


def result(*arguments):
    done = run(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(*arguments, status=1, **options):
    """The one line with which the program refuses."""
    done = run(*arguments, **options)
    assert (done.returncode, done.stdout) == (status, ""), done.stderr
    # A slow machine may have shown progress by then.
    message = re.sub(r"(?m)^.*: \d+%, \d+:\d\d left\n", "", done.stderr)
    assert message.count("\n") == 1, done.stderr
    assert "; " in message, "a remedy follows the cause"
    return message


def stored(*arguments):
    """The traces and fields of a capture, as `convert` gives them to h5py."""
    result("convert", *arguments, "--out", "stored.ets")
    with h5py.File("stored.ets") as file:
        arrays = {name: array[:] for name, array in {"traces": file["traces"], **file["metadata"]}.items()}
    Path("stored.ets").unlink()
    return arrays


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"../shared/{name} is not here")
    return path


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements = []
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attrs):
        self.elements.append({"tag": tag, "text": ""} | dict(attrs))

    def handle_data(self, data):
        if self.elements:
            self.elements[-1]["text"] += data

    def texts(self, tag):
        return [element["text"].strip() for element in self.elements if element["tag"] == tag]


@dataclass
class Capture:
    traces: np.ndarray
    plaintext: np.ndarray
    ciphertext: np.ndarray
    key: np.ndarray

    def arrays(self, *without):
        return {name: array for name, array in vars(self).items() if name not in without}

    def save(self, path, *without):
        """In the ETS layout."""
        with h5py.File(path, "w") as file:
            for name, array in self.arrays(*without).items():
                file[name if name == "traces" else f"metadata/{name}"] = array
        return path


def sbox_weights(plaintext, _ciphertext, key):
    return weight(SBOX[plaintext ^ key[:, :16]])


def capture(count=600, leak=sbox_weights, noise=1.0, key=KEY, seed=0):
    """Traces of small whole numbers, with two samples for each leaking value. With no key, each has a random one."""
    random = np.random.default_rng(seed)
    plaintext = random.integers(0, 256, (count, 16), np.uint8)
    keys = (
        np.tile(np.frombuffer(bytes.fromhex(key), np.uint8), (count, 1))
        if key
        else random.integers(0, 256, (count, 16), np.uint8)
    )
    blocks = (AES.new(bytes(k), AES.MODE_ECB).encrypt(bytes(p)) for k, p in zip(keys, plaintext, strict=True))
    ciphertext = np.frombuffer(b"".join(blocks), np.uint8).reshape(count, 16).copy()
    signal = np.repeat(leak(plaintext, ciphertext, keys), 2, axis=1)
    traces = np.clip(48 + 4 * (signal + random.normal(0, noise, signal.shape)), 0, 127).round().astype(np.int16)
    return Capture(traces, plaintext, ciphertext, keys)


def stored_model(path):
    """The entry and arrays of a model's first network, read as docs/formats.md describes them."""
    with h5py.File(path) as file:
        entry = json.loads(file["manifest"][:].tobytes())["predictors"][0]["members"][0]
        arrays = {"mean": file["mean"], "scale": file["scale"], **file["predictors/0/members/0"]}
        return entry | {name: array[:] for name, array in arrays.items()}
