"""Profiling on a board: queries, the sensor, and joining the two."""

import csv
import json
import signal
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest

from guarding import SMALL_VICTIM, simulate
from harness import command, refusal, result, run
from streams import BUSY, Stream


def manifest(folder):
    with (Path(folder) / "manifest.csv").open() as file:
        return list(csv.DictReader(file))


def joined(*arguments):
    summary = result("guard", "join", *arguments, "--out", "joined.ets")
    with h5py.File("joined.ets") as file:
        return summary, file["metadata/query"][:].astype(int).tolist(), file["traces"][:]


def test_the_whole_path_gives_a_detector_that_works(board):
    test = result("guard", "test", board.model, board.traces)
    assert test["simulated"]
    assert test["merged_balanced_accuracy"] > 0.8
    assert test["false_alarm_rate"] < 0.05


def test_the_queries_are_the_simulators_own_in_another_order():
    known = simulate("set.ets", *SMALL_VICTIM, "--queries", 450, "--seed", 3)
    result("guard", "queries", SMALL_VICTIM[1], "--queries", 450, "--seed", 3, "--out", "queries")
    inputs, rows = np.load("queries/inputs.npy"), manifest("queries")
    assert inputs.shape == (len(rows), 28, 28)
    ours = [(bytes(i), r["method"], r["split"], int(r["answer"])) for i, r in zip(inputs, rows, strict=True)]
    assert sorted(ours) == sorted(
        zip(map(bytes, known["image"]), known["method"], known["split"], known["answer"], strict=True)
    )
    for key, value in ("label", "benign"), ("split", "test"):
        assert np.mean([i for i, row in enumerate(rows) if row[key] == value]) == pytest.approx(len(rows) / 2, rel=0.2)


def test_the_victim_can_be_run_from_its_file(board):
    inputs = (np.load(board.service / "inputs.npy").reshape(-1, 784).astype(np.int64) * 127 + 127) // 255
    with h5py.File(board.service / "victim.h5") as file:
        for index, step in enumerate(json.loads(file["manifest"][:].tobytes())["passes"]):
            offsets = file[f"passes/{index}/offsets"][:]
            sums = inputs @ file[f"passes/{index}/weights"][:].reshape(len(offsets), -1).T - offsets
            sizes = (np.abs(sums) * step["multiplier"] + (1 << step["shift"] - 1)) >> step["shift"]
            inputs = np.clip(np.sign(sums) * sizes, 0 if step["relu"] else -128, 127)
    assert inputs.argmax(axis=1).tolist() == [int(row["answer"]) for row in manifest(board.service)]


def test_traffic_has_its_attack_and_its_bursts(board):
    options = ("--traffic", "fgsm", "--attack-share", "20%", "--attack-after", 1000, "--queries", 3000)
    result("guard", "queries", board.queries / "victim.h5", *options, "--out", "traffic")
    rows = manifest("traffic")
    hostile = np.array([row["method"] == "fgsm" for row in rows])
    assert (hostile[:1000].mean(), hostile[1000:].mean()) == (0, pytest.approx(0.2, abs=0.03))
    sources = np.array([row["source"] for row in rows[:1000]])
    assert 0.1 < np.mean(sources[1:] == sources[:-1]) < 0.4
    assert not set(sources) & {row["source"] for row in manifest(board.queries) if row["split"] == "training"}


def test_queries_never_replace_those_that_a_capture_may_need(board):
    assert "is there already" in refusal("guard", "queries", "random", "--out", board.queries)
    assert "cannot be read" in refusal("guard", "queries", "absent.h5", "--out", "new")
    assert "is not a Sidelight victim" in refusal("guard", "queries", board.model, "--out", "new")
    assert "add --cifar10" in refusal("guard", "queries", "random", "--traffic", "cifar10", "--out", "new", status=2)


def test_a_calibration_can_be_set_again_and_readings_add_up():
    calibration = result("sensor", "calibrate", "simulated")
    assert [1 < sensor["mean_count"] < 31 for sensor in calibration["sensors"]] == [True] * 8
    capture = ("sensor", "capture", "simulated", "--readings")
    result(*capture, 3000, "--out", "single.bin")
    result(*capture, 1000, "--period", 42, "--average", 28, "--delays", calibration["delays"], "--out", "sums.bin")
    single, sums = Stream.read("single.bin"), Stream.read("sums.bin")
    assert (sums.period, sums.average, sums.delays) == (42, 28, single.delays)
    assert sums.readings.tolist() == (14 * single.readings.reshape(-1, 3)[:, :2].sum(axis=1)).tolist()
    for delays in "1:2", "9:0," * 7 + "0:0", calibration["delays"] + ",0:0":
        assert "give coarse:fine" in refusal(*capture, 1, "--delays", delays, "--out", "x.bin", status=2)


def test_an_interrupted_capture_is_kept_and_a_measured_one_is_never_replaced():
    with subprocess.Popen(
        command("sensor", "capture", "simulated", "--period", 14_000, "--out", "long.bin")
    ) as process:
        while not Path("long.bin").exists() or Path("long.bin").stat().st_size < 1000:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 0
    replace(Stream.read("long.bin"), simulated=0).save("long.bin")
    assert "may have been measured" in refusal("sensor", "capture", "simulated", "--readings", 1, "--out", "long.bin")
    assert "cannot be opened" in refusal("sensor", "calibrate", "/dev/uio99")
    assert "is for the simulated board" in refusal("sensor", "calibrate", "/dev/uio99", "--place", "center", status=2)


def test_each_trace_is_its_inference(board):
    stream = Stream.read(board.stream)
    _, queries, traces = joined(board.service, board.stream)
    lead = traces.shape[1] // 20
    assert queries == list(range(1, 121))
    for (begin, end), trace in zip(stream.spans, traces, strict=True):
        assert (trace[lead : lead + end - begin] == stream.readings[begin:end]).all()


def test_lost_readings_cost_their_inferences_and_shift_no_label(board):
    stream = Stream.read(board.stream)
    spans, whole = stream.spans, joined(board.service, board.stream)[2]
    broken = stream.losing(spans[50, 0] + 9, 5).losing(spans[9, 1] + 100, spans[12, 0] - spans[9, 1])
    summary, queries, traces = joined(board.service, broken.save())
    assert (summary["broken"], set(range(1, 121)) - set(queries)) == (4, {11, 12, 13, 51})
    assert (traces[-1] == whole[-1]).all()


def test_counts_that_differ_must_be_explained(board):
    stream = Stream.read(board.stream)
    cut = stream.spans[100, 0] - 500
    first = replace(stream, words=stream.words[:cut]).save("first.bin")
    second = replace(stream, words=stream.words[cut:] - (100 << 17)).save("second.bin")
    assert joined(board.service, first, second)[1] == list(range(1, 121))
    assert "has 100 inferences, and the manifest has 120" in refusal(
        "guard", "join", board.service, first, "--out", "x"
    )
    assert joined(board.service, second, "--first-query", 101)[1] == list(range(101, 121))
    assert "has 140 inferences" in refusal("guard", "join", board.service, second, board.stream, "--out", "x")
    assert joined(board.service, second, board.stream, "--skip", 20)[1] == list(range(1, 121))
    assert "no whole inference" in refusal("guard", "join", board.service, stream.untriggered().save(), "--out", "x")
    faster = replace(stream, period=7).save()
    assert "different rates" in refusal("guard", "join", board.service, first, faster, "--out", "x")


def test_a_glitch_on_the_trigger_stops_a_join_and_a_dead_sensor_makes_no_traces(board):
    stream = Stream.read(board.stream)
    words, middle = stream.words.copy(), stream.spans[50, 0] + 1000
    words[middle] &= ~np.uint32(BUSY)
    words[middle + 1 :] += 1 << 17
    glitched = replace(stream, words=words).save()
    assert "inference 51 lasts 1,000" in refusal("guard", "join", board.service, glitched, "--skip", 1, "--out", "x")
    dead = stream.reading(np.where(np.arange(len(words)) < middle, stream.readings, 118))
    assert joined(board.service, dead.save())[1] == list(range(1, 51))


def test_inference_numbers_wrap():
    count = 20_000
    numbers = np.arange(1, count + 1)[:, None]
    words = numbers % 16384 << 17 | np.array([0] * 2 + [BUSY] * 10 + [0] * 90) | numbers % 251
    words[:, :2] -= 1 << 17
    Stream(np.append(np.zeros(99, int), words.ravel() % 2**31), simulated=0).save()
    Path("own.csv").write_text("query,label\n" + "".join(f"{n},a\n" for n in range(1, count + 1)))
    summary, queries, traces = joined("own.csv", "changed.bin")
    assert (summary["simulated"], queries) == (False, list(range(1, count + 1)))
    assert (traces[:, 8] == numbers.ravel() % 251).all()


def test_a_manifest_may_have_been_through_a_spreadsheet(board):
    rows = sorted(manifest(board.service), key=lambda row: row["method"])
    lines = ["Run 3;;", "Label;Query;note", *(f'"{row["method"]}";{row["query"]};x' for row in rows), ";;"]
    Path("sorted.csv").write_bytes(("\ufeff" + "\r\n".join(lines)).encode())
    joined("sorted.csv", board.stream)
    with h5py.File("joined.ets") as file:
        assert file["metadata/label"][:].astype(str).tolist() == [row["method"] for row in manifest(board.service)]
    Path("twice.csv").write_text("query,label\n1,a\n1,b\n")
    assert "line 3" in refusal("guard", "join", "twice.csv", board.stream, "--out", "x")
    assert run("guard", "join", board.service, board.stream, "--out", board.stream).returncode == 1
