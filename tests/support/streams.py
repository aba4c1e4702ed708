"""Captures, read and written as docs/hardware.md describes them, and the monitor's events."""

import json
import struct
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from harness import run

HEADER = struct.Struct("<8s7I32s")
BUSY, GAP = 1 << 16, 1 << 31


@dataclass(frozen=True)
class Stream:
    words: np.ndarray
    version: int = 1
    hertz: int = 140_000_000
    period: int = 14
    average: int = 1
    sensors: int = 8
    taps: int = 32
    simulated: int = 1
    delays: bytes = bytes(32)

    @classmethod
    def read(cls, path):
        content = Path(path).read_bytes()
        signature, *numbers = HEADER.unpack_from(content)
        assert signature == b"SLSENSOR"
        return cls(np.frombuffer(content, "<u4", offset=HEADER.size), *numbers)

    def __bytes__(self):
        return HEADER.pack(b"SLSENSOR", *list(vars(self).values())[1:]) + self.words.astype("<u4").tobytes()

    def save(self, path="changed.bin"):
        Path(path).write_bytes(bytes(self))
        return path

    @property
    def readings(self):
        return (self.words & 0xFFFF).astype(int)

    @property
    def spans(self):
        """Where the trigger rises and falls."""
        return np.flatnonzero(np.diff(self.words & BUSY, prepend=0)).reshape(-1, 2)

    def reading(self, values):
        return replace(self, words=self.words >> 16 << 16 | np.clip(np.round(values), 0, 256).astype("<u4"))

    def losing(self, first, count):
        return replace(self, words=np.concatenate([self.words[:first], [GAP | count], self.words[first + count :]]))

    def untriggered(self):
        return replace(self, words=self.words & 0xFFFF)


class Events(list):
    def of(self, kind, key=None):
        return [event[key] if key else event for event in self if event["event"] == kind]


def watch(model, source, *options, status=0, **keywords):
    done = run("guard", "watch", model, source, "--json", *options, **keywords)
    assert done.returncode == status, done.stderr
    return Events(json.loads(line) for line in done.stdout.splitlines())
