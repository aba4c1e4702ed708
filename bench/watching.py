"""The live monitor on the simulated board: its incidents, speed, memory and delay."""

import json
import os
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from guarding import DEFAULT, DISTURBED, KNOWN, each
from program import BIN, duration, print_row
from testbed import IMAGES, Named, Result, Testbed

PARTS = ["watch-incidents", "watch-speed"]
HEADER_BYTES = 68
BENIGN_QUERIES = 32_000


def detector(testbed: Testbed, victim: Named) -> Path:
    return testbed.detector(DEFAULT, victim, DISTURBED)


def traffic(testbed: Testbed, victim: Named) -> Path:
    """Other queries than any that the detector met, to the victim that it knows."""
    images = [part for option in IMAGES.items() for part in option]
    same = testbed.make(f"{victim.name}.victim", "guard", "queries", "random", *images, *victim.options, "--queries", 1)
    options = ("--traffic", "benign", "--queries", BENIGN_QUERIES, "--seed", f"1000{victim.options[1]}")
    return testbed.make(f"{victim.name}.benign-{BENIGN_QUERIES}", "guard", "queries", same, *images, *options)


def benign_run(testbed: Testbed, victim: Named) -> Result:
    kept = testbed.folder / f"{victim.name}.benign.json"
    if not kept.exists():
        board = ("simulated", "--queries", traffic(testbed, victim), "--busy", 0.8, *victim.options)
        command = [testbed.program, "guard", "watch", detector(testbed, victim), *board, "--quiet", "--json"]
        kept.write_bytes(subprocess.check_output(list(map(str, command))).splitlines()[-1])
    summary: Result = json.loads(kept.read_text())
    return summary


def incidents(testbed: Testbed) -> None:
    def attacked(victim: Named) -> Result:
        shares: Result = json.loads(
            subprocess.check_output([BIN / "incidents-bench", detector(testbed, victim), testbed.traces(victim)])
        )
        return shares

    shares = each(attacked, KNOWN)
    print_row("Method", "Mean", "Worst victim", "Victims at 90 or more", heading=True)
    for method in shares[0]:
        own = 100 * np.array([victim[method] for victim in shares])
        print_row(f"`{method}`", f"{own.mean():.0f}", f"{own.min():.0f}", (own >= 90).sum())

    runs = each(lambda victim: benign_run(testbed, victim), KNOWN)
    keys = ["queries", "judged", "alarms", "incidents", "sensor_faults"]
    print_row("Benign queries", "Judged", "Alarms", "Incidents", "Sensor faults", heading=True)
    print_row(*(f"{sum(run[key] for run in runs):,}" for key in keys))


def capture(testbed: Testbed, victim: Named, *options: object) -> Path:
    path = testbed.folder / "capture.bin"
    command = ["sensor", "capture", "simulated", "--queries", traffic(testbed, victim), *options, "--out", path]
    subprocess.run(list(map(str, [testbed.program, *command])), check=True, capture_output=True)
    return path


def watcher(testbed: Testbed, victim: Named, source: object, *options: str) -> subprocess.Popen[bytes]:
    one_core = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
    command = [*one_core, testbed.program, "guard", "watch", detector(testbed, victim), source, "--json", *options]
    return subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def millions_a_second(testbed: Testbed, victim: Named, path: Path) -> float:
    def once() -> float:
        start = time.perf_counter()
        summary = json.loads(watcher(testbed, victim, path).communicate()[0].splitlines()[-1])
        return float(summary["readings"] / (time.perf_counter() - start) / 1e6)

    return float(np.median([once() for _ in range(3)]))


def fed(process: subprocess.Popen[bytes], pieces: Iterator[bytes]) -> list[tuple[float, Result]]:
    """Each event, with the time at which it came."""

    def feed() -> None:
        assert process.stdin
        with process.stdin:
            for piece in pieces:
                process.stdin.write(piece)
                process.stdin.flush()

    feeder = threading.Thread(target=feed)
    feeder.start()
    events = [(time.perf_counter(), json.loads(line)) for line in process.stdout or []]
    feeder.join()
    process.wait()
    return events


def delay(testbed: Testbed, victim: Named, path: Path, ends: np.ndarray) -> float:
    """The 99th percentile, from an inference's last reading to its verdict, at 10 million readings a second."""
    whole, step = path.read_bytes(), 4000
    start = time.perf_counter() + 0.5

    def paced() -> Iterator[bytes]:
        yield whole[:HEADER_BYTES]
        for first in range(0, len(whole) // 4, step):
            time.sleep(max(start + (first + step) / 1e7 - time.perf_counter(), 0))
            yield whole[HEADER_BYTES + 4 * first : HEADER_BYTES + 4 * (first + step)]

    verdicts = [(at, event) for at, event in fed(watcher(testbed, victim, "-"), paced()) if event["event"] == "verdict"]
    own_ends = ends[np.searchsorted(ends, [event["reading"] for _, event in verdicts]).clip(max=len(ends) - 1)]
    return float(np.quantile([at for at, _ in verdicts] - (start + own_ends / 1e7), 0.99))


def peak_megabytes(testbed: Testbed, victim: Named, path: Path, marks: list[int]) -> list[float]:
    """The monitor's peak when it has had so many readings, from one capture sent again and again."""
    whole, peaks = path.read_bytes(), list[float]()
    process = watcher(testbed, victim, "-", "--quiet")

    def again() -> Iterator[bytes]:
        sent = 0
        for mark in marks:
            while sent < mark:
                yield whole
                sent += (len(whole) - HEADER_BYTES) // 4
            status = Path(f"/proc/{process.pid}/status").read_text()
            peaks.append(int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6)

    assert fed(process, again())[-1][1]["readings"] >= marks[-1]
    return peaks


def speed(testbed: Testbed) -> None:
    print_row(
        "Victim", "Trace", "Million readings a second", "Without a trigger", "Delay", "Without a trigger", heading=True
    )
    for victim in KNOWN:
        rates, delays = [], []
        for wiring in "--trigger", "--no-trigger":
            path = capture(testbed, victim, wiring, "--busy", 1, "--readings", 100_000_000)
            rates.append(f"{millions_a_second(testbed, victim, path):.0f}")
            path = capture(testbed, victim, wiring, "--readings", 40_000_000)
            if wiring == "--trigger":
                busy = np.fromfile(path, "<u4", offset=HEADER_BYTES) >> 16 & 1
                ends = np.flatnonzero(busy[:-1] > busy[1:])
            delays.append(duration(delay(testbed, victim, path, ends)))
        samples = json.loads(subprocess.check_output([testbed.program, "info", testbed.traces(victim), "--json"]))[
            "samples"
        ]
        print_row(victim.options[1], f"{samples:,}", *rates, *delays)
    marks = [10**8, 10**9, 10**10]
    print_row("Readings", *(f"{mark:,}" for mark in marks), heading=True)
    path = capture(testbed, KNOWN[0], "--readings", 50_000_000)
    print_row("Peak memory", *(f"{peak:.1f} MB" for peak in peak_megabytes(testbed, KNOWN[0], path, marks)))


def run(folder: Path, parts: list[str]) -> None:
    testbed = Testbed(folder)
    if "watch-incidents" in parts:
        incidents(testbed)
    if "watch-speed" in parts:
        speed(testbed)
