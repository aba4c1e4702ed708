"""The live monitor: cutting, verdicts, incidents and sensor faults."""

import json
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest

from guarding import QUICK, bumps, row, save
from harness import command, refusal, result, run, shared
from streams import BUSY, Stream, watch


@pytest.fixture
def stream(board):
    return Stream.read(board.stream)


def text(readings, name="readings.txt"):
    Path(name).write_text("\n".join(map(str, readings.tolist())))
    return name


def live(board, *options):
    arguments = command("guard", "watch", board.model, "-", "--json", *options)
    return subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)


def test_every_source_gives_the_same_verdicts(board, stream):
    events = watch(board.model, board.stream)
    verdicts = events.of("verdict")
    assert [(v["inference"], v["reading"]) for v in verdicts] == [
        (i + 1, at) for i, at in enumerate(stream.spans[:, 0])
    ]
    assert events.of("verdict", "verdict").count("benign") >= 110
    assert (events[-1]["judged"], events[-1]["incidents"], events[-1]["sensor_faults"]) == (120, 0, 0)
    with board.stream.open("rb") as file:
        assert watch(board.model, "-", stdin=file) == events
    assert watch(board.model, "simulated", "--queries", board.service, "--seed", 1) == events
    assert run("guard", "watch", board.model, board.stream).stdout.count("\n") == len(events)
    assert len(watch(board.model, board.stream, "--quiet")) == events[-1]["alarms"] + 1


def test_a_trace_file_gets_the_alarms_of_a_test(board):
    events = watch(board.model, board.traces)
    with h5py.File(board.traces) as file:
        tested = (file["metadata/split"][:] == b"test") & (file["metadata/method"][:] == b"fgsm")
    alarms = np.array(events.of("verdict", "verdict"))[tested] == "alarm"
    expected = row(result("guard", "test", board.model, board.traces), "adversarial", "fgsm")["alarm_rate"]
    assert alarms.mean() == pytest.approx(expected)


@pytest.mark.parametrize("busy", [0.5, 1])
@pytest.mark.parametrize("wiring", ["--trigger", "--no-trigger"])
def test_inferences_are_found_with_no_pause_and_no_trigger(board, busy, wiring):
    options = ("simulated", "--queries", board.service, "--busy", busy)
    result("sensor", "capture", *options, "--out", "truth.bin")
    events = watch(board.model, *options, wiring)
    begins, ends = Stream.read("truth.bin").spans.T
    assert ((begins - 200 < events.of("verdict", "reading")) & (events.of("verdict", "reading") < ends)).all()
    assert events.of("verdict", "verdict").count("benign") >= 110


def test_a_detector_with_no_template_cuts_by_activity(board, stream):
    result("guard", "train", board.traces, *QUICK, "--out", "paper.h5")
    found = np.array(watch("paper.h5", stream.untriggered().save()).of("verdict", "reading"))
    assert len(found) == pytest.approx(120, abs=3)
    assert np.mean([((stream.spans[:, 0] - 200 < at) & (at < stream.spans[:, 1])).any() for at in found]) > 0.95


def test_text_as_people_save_it_reads_as_a_capture_does(board, stream):
    short = replace(stream, words=stream.words[:100_000]).untriggered()
    expected = watch(board.model, short.save()).of("verdict")
    lines = list(map(str, short.readings))
    forms = [
        "\n".join(lines),
        "\ufeffTDC sum;\r\n" + "".join(f'"{line}";\r\n' for line in lines) + ";\r\n\r\n",
        "# run 3\r" + "\r".join(f" {float(line):.3e} " for line in lines),
    ]
    for form in forms:
        Path("readings").write_bytes(form.encode())
        assert watch(board.model, "readings", "--allow-measured").of("verdict") == expected
    np.save("readings.npy", short.readings)
    assert watch(board.model, "readings.npy", "--allow-measured").of("verdict") == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"1\n2\n3,4\n", "line 3 is '3,4'"),
        (b"1\r\nnan\r\n", "line 2 is 'nan'"),
        ("1\n2\n".encode("utf-16"), "save text as UTF-8"),
        (b"Welcome!\n" + bytes(Stream(np.arange(9))), "let nothing print before"),
        (bytes(Stream(np.arange(9), version=2)), "upgrade Sidelight"),
        (bytes(Stream(np.arange(9), hertz=0)), "damaged header"),
    ],
)
def test_what_is_not_readings_is_refused(board, content, cause):
    Path("source").write_bytes(content)
    assert cause in refusal("guard", "watch", board.model, "source")


def test_a_simulated_detector_refuses_measured_traces(board, stream):
    with h5py.File(board.traces) as file:
        save("set.npz", file["traces"][:300] + 1, label=file["metadata/label"][:300].astype(str))
    sources = [("watch", replace(stream, simulated=0).save()), ("watch", text(stream.readings[:50_000]))]
    for action, source in [*sources, ("watch", "set.npz"), ("test", "set.npz"), ("explain", "set.npz")]:
        assert "--allow-measured" in refusal("guard", action, board.model, source)
        assert run("guard", action, board.model, source, "--allow-measured").returncode == 0


@pytest.mark.parametrize("method", ["fgsm", "watermark", "instance"])
@pytest.mark.parametrize("share", ["20%", "100%"])
def test_a_sustained_attack_raises_one_incident(board, method, share):
    attack = ("--traffic", method, "--attack-share", share, "--attack-after", 200, "--queries", 1500)
    result("guard", "queries", board.queries, *attack, "--out", "attack")
    (incident,) = watch(board.model, "simulated", "--queries", "attack").of("incident")
    assert 200 < incident["query"] < 400
    assert incident["class"] == ("adversarial" if method == "fgsm" else "backdoor")


def test_benign_traffic_raises_none_and_ends_one(board):
    for name, traffic, count in ("attack", "watermark", 300), ("calm", "benign", 3000):
        result("guard", "queries", board.queries, "--traffic", traffic, "--queries", count, "--out", name)
        result("sensor", "capture", "simulated", "--queries", name, "--busy", 0.9, "--out", f"{name}.bin")
    Path("both.bin").write_bytes(Path("attack.bin").read_bytes() + Path("calm.bin").read_bytes())
    events = watch(board.model, "both.bin", "--quiet")
    assert [event["event"] for event in events if event["event"] != "verdict"] == [
        "incident",
        "incident over",
        "summary",
    ]
    assert events[-1]["judged"] == 3300


# Each changes the second half of the readings.
FAULTS = {
    "stuck": lambda own: np.full(len(own), 118),
    "stuck, with a flickering bit": lambda own: 118 + np.arange(len(own)) % 2,
    "stuck, now and then": lambda own: np.where(np.arange(len(own)) % 2000 < 100, 118, own),
    "saturated": lambda own: own + 200,
    "saturated, at nothing": lambda own: 0 * own,
    "saturated, in part": lambda own: np.minimum(own, 125),
    "drifting": lambda own: own + 40,
    "drifting, down": lambda own: own - 35,
    "glitch": lambda own: np.where(np.arange(len(own)) % 1500 == 0, 0, own),
    "noise": lambda own: own + np.random.default_rng(0).normal(0, 12, len(own)),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("triggered", [True, False])
def test_a_faulty_sensor_is_never_benign(board, stream, fault, triggered):
    readings, middle = stream.readings, stream.spans[60, 0] - 1000
    faulty = stream.reading(np.append(readings[:middle], FAULTS[fault](readings[middle:])))
    events = watch(board.model, (faulty if triggered else faulty.untriggered()).save())
    assert fault.split(",")[0] in events.of("sensor fault", "fault")
    assert min(events.of("sensor fault", "reading")) > middle - 10_000
    assert {v["verdict"] for v in events.of("verdict") if v["reading"] > middle} <= {"sensor fault", "incomplete"}


def test_a_slow_drift_changes_no_verdict_until_it_is_a_fault(board, stream):
    events = watch(board.model, stream.reading(stream.readings + np.linspace(0, 50, len(stream.words))).save())
    verdicts = events.of("verdict", "verdict")
    assert verdicts[:20].count("benign") >= 18
    assert (events.of("sensor fault", "fault")[0], set(verdicts[-40:])) == ("drifting", {"sensor fault"})


def test_dropped_readings_are_a_fault_whether_marked_or_not(board, stream):
    inside = stream.spans[30, 0] + 900
    for broken in stream.losing(inside, 3), replace(stream, words=np.delete(stream.words, range(inside, inside + 3))):
        events = watch(board.model, broken.save())
        assert [(v["inference"], v["fault"]) for v in events.of("verdict") if v["fault"]] == [(31, "dropped")]
        assert (len(events.of("sensor fault")), len(events.of("sensor sound"))) == (1, 1)


def test_another_rate_is_a_fault(board, stream):
    for other in replace(stream, period=28), replace(stream, average=2):
        assert watch(board.model, other.save(), status=1).of("sensor fault", "fault") == ["rate"]
    slower = text(stream.readings[:400_000:2])
    assert watch(board.model, slower, "--rate", 5e6, status=1).of("sensor fault", "fault") == ["rate"]
    events = watch(board.model, slower, "--allow-measured")
    assert (events[-1]["judged"], events.of("sensor fault", "fault")[0]) == (0, "unfamiliar")


def test_a_fault_in_a_short_pause_is_seen(board, stream):
    readings, end = stream.readings, stream.spans[30, 1]
    readings[end + 800 : end + 900] = 0
    assert "saturated" in watch(board.model, stream.reading(readings).save()).of("sensor fault", "fault")


def test_inferences_that_vanish_are_a_fault(board, stream):
    first, last = stream.spans[[30, 40], 0] - 500
    words = np.delete(stream.words, range(first, last - (last - first) % 7))
    assert watch(board.model, replace(stream, words=words).save()).of("sensor fault", "fault") == ["dropped"]


def test_a_glitch_on_an_unwired_trigger_is_passed_over(board, stream):
    words = stream.untriggered().words | (np.arange(len(stream.words)) >= 2000) << 17
    words[2000] |= BUSY
    assert watch(board.model, replace(stream, words=words).save())[-1]["judged"] == 120


@pytest.mark.parametrize("cut", [1, 2, 3])
def test_a_capture_may_follow_one_that_was_cut_within_a_word(board, stream, cut):
    Path("two.bin").write_bytes(bytes(stream)[:-cut] + bytes(stream.untriggered()))
    assert watch(board.model, "two.bin")[-1]["judged"] == 240


def test_a_capture_that_went_through_a_terminal_is_refused(board, stream):
    Path("mangled.bin").write_bytes(bytes(stream).replace(b"\n", b"\r\n"))
    assert "without -t" in run("guard", "watch", board.model, "mangled.bin").stderr


def test_a_trigger_that_stays_high_is_a_fault(board, stream):
    events = watch(board.model, replace(stream, words=stream.words & 0xFFFF | BUSY | 1 << 17).save())
    assert events[-1]["judged"] == 0
    assert "unfamiliar" in events.of("sensor fault", "fault")


def test_silence_is_a_fault_and_verdicts_come_while_the_source_is_open(board, stream):
    with live(board, "--silence", 0.2) as process:
        process.stdin.write(bytes(replace(stream, words=stream.words[: stream.spans[2, 0]])))
        events = (json.loads(line) for line in process.stdout)
        assert [next(events)["query"] for _ in range(2)] == [1, 2]
        assert next(events)["fault"] == "silent"
        process.stdin.write(stream.words[stream.spans[2, 0] : stream.spans[3, 0]].tobytes())
        while (event := next(events))["event"] != "verdict":
            assert event["event"] in ("sensor sound", "sensor fault")
        process.send_signal(signal.SIGINT)
        assert list(events)[-1]["judged"] == 3
    assert process.returncode == 0
    Path("empty").touch()
    assert watch(board.model, "empty", status=1).of("sensor fault", "fault") == ["silent"]


def test_the_pieces_in_which_readings_come_change_nothing(board, stream):
    for whole in stream, stream.untriggered():
        short = replace(whole, words=whole.words[:60_000])
        with live(board) as process:
            for first in range(0, len(content := bytes(short)), 331):
                process.stdin.write(content[first : first + 331])
            lines = process.communicate()[0].splitlines()
        assert list(map(json.loads, lines)) == watch(board.model, short.save())


@pytest.mark.parametrize("real", [False, True])
def test_idle_readings_show_no_activity_even_under_forced_triggers(board, real):
    result("sensor", "capture", "simulated", "--readings", 131_072, "--out", "idle.bin")
    source = shared("data/sensor/zc706-tdc-idle.txt") if real else "idle.bin"
    assert run("guard", "watch", board.model, source).stdout == "131,072 readings: no activity, 0 sensor faults.\n"
    events = watch(board.model, source, "--trigger-every", 8192)
    assert events.of("verdict", "verdict") == ["no activity"] * 16
    assert not events[-1]["activity"]


def test_a_detector_with_no_benign_class_classifies():
    traces, labels = bumps()
    result("guard", "train", save("set.npz", traces, label=labels), *QUICK, "--out", "model.h5")
    verdicts = watch("model.h5", "set.npz").of("verdict")
    assert np.mean([verdict["class"] == str(label) for verdict, label in zip(verdicts, labels, strict=True)]) > 0.9
    assert "no trigger, without which" in watch("model.h5", text(traces.ravel()))[-1]["sentence"]
