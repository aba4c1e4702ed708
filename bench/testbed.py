"""Simulated trace sets and detectors' results, kept in a folder so that a run that is stopped carries on."""

import json
import shutil
import subprocess
import threading
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from program import BIN

type Result = dict[str, Any]

DATA = BIN.parents[2] / "shared" / "data"
IMAGES = {
    "--images": DATA / "images" / "mnist",
    "--fashion": Path("/usr/share/datasets/fashion-mnist"),
    "--cifar10": DATA / "images" / "cifar10-grey28-idx3-ubyte.gz",
    "--cifar100": DATA / "images" / "cifar100-grey28-idx3-ubyte.gz",
}


@dataclass(frozen=True)
class Named:
    """Some options, and the name under which what they make is kept."""

    name: str
    options: tuple[object, ...] = ()


class Testbed:
    """Each command takes one thread, so any number of threads may call these."""

    def __init__(self, folder: Path) -> None:
        if missing := [str(path) for path in IMAGES.values() if not path.exists()]:
            raise SystemExit(f"these images are needed: {', '.join(missing)}")
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        # A copy, so that a build meanwhile does not change the program halfway.
        self.program = folder / "sidelight"
        Path(shutil.copy(BIN / "sidelight", folder / "sidelight.new")).replace(self.program)
        self.locks: dict[Path, threading.Lock] = defaultdict(threading.Lock)

    def make(self, name: str, *arguments: object) -> Path:
        path = self.folder / name
        with self.locks[path]:
            if not path.exists():
                command = [self.program, *arguments, "--threads", 1, "--out", path]
                done = subprocess.run([str(part) for part in command], capture_output=True, text=True)
                if done.returncode != 0:
                    raise RuntimeError(done.stderr)
        return path

    def traces(self, simulation: Named) -> Path:
        images = [part for option in IMAGES.items() for part in option]
        return self.make(f"{simulation.name}.ets", "simulate", "accelerator", *images, *simulation.options)

    def detector(self, detector: Named, training: Named, queries: Named) -> Path:
        name = f"{detector.name}.{training.name}.{queries.name}.h5"
        return self.make(name, "guard", "train", self.traces(training), *queries.options, *detector.options)

    def result(self, detector: Named, training: Named, queries: Named, test: Named, test_queries: Named) -> Result:
        model_name = f"{detector.name}.{training.name}.{queries.name}"
        report = self.folder / f"{model_name}.on.{test.name}.{test_queries.name}.json"
        if not report.exists():
            model = self.detector(detector, training, queries)
            self.make(report.name, "guard", "test", model, self.traces(test), *test_queries.options)
        document: Result = json.loads(report.read_text())
        return document
