"""The package against the program, and as a citizen of Python."""

import ast
import json
import multiprocessing.pool
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from html.parser import HTMLParser
from pathlib import Path

import h5py
import numpy as np
import pytest

import sidelight
from harness import KEY, PYTHON_PATH, ROOT, capture, result, run
from sidelight import _core, options

MADE = capture(800)
KNOWN = {"plaintexts": MADE.plaintext, "key": KEY}


def plain(value):
    """As JSON has it."""
    return json.loads(json.dumps(value, default=lambda own: own.tolist() if hasattr(own, "tolist") else dict(own)))


def python(script):
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | PYTHON_PATH, capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("name", "keywords", "arguments", "entry"),
    [
        (
            "evaluate",
            {"byte": [1, 2], "network": "ascad", "epochs": 3, "average": False},
            "--byte 1,2 --network ascad --epochs 3 --no-average",
            "bytes",
        ),
        (
            "evaluate",
            {"byte": range(2), "window": slice(8), "seed": np.int64(4)},
            "--byte 0-1 --window 0:8 --seed 4",
            "bytes",
        ),
        (
            "snr",
            {"target": ["hw(plaintext[0])", "key[1] ^ plaintext[1]"]},
            "--target hw(plaintext[0]) --target key[1]^plaintext[1]",
            "leakage_found",
        ),
        ("snr", {"transform": "smooth(3)"}, "--transform smooth(3)", "bytes"),
        ("ttest", {"leakage": "sbox-bit0", "byte": 2, "order": 2}, "--leakage sbox-bit0 --byte 2 --order 2", "orders"),
        ("cpa", {"max_traces": 500}, "--max-traces 500", "bytes"),
        ("info", {}, "", "problems"),
    ],
)
def test_a_call_gives_what_the_command_gives_and_writes_nothing(name, keywords, arguments, entry):
    ours = getattr(sidelight, name)(MADE.traces, **KNOWN, **keywords)
    assert os.listdir() == []
    theirs = result(name, MADE.save("traces.ets", "ciphertext"), *arguments.split())
    assert plain(ours[entry]) == theirs[entry]
    assert repr(ours).splitlines()[0] in run(name, "traces.ets", *arguments.split()).stdout or name == "info"


def in_records(traces):
    records = np.zeros(len(traces), [("flag", "u1"), ("trace", traces.dtype, traces.shape[1])])
    records["trace"] = traces
    return records["trace"]


def mapped(traces):
    np.save("mapped.npy", traces)
    return np.load("mapped.npy", mmap_mode="r")


LAYOUTS = {
    "Fortran": np.asfortranarray,
    "columns": lambda traces: np.pad(traces, [(0, 0), (3, 5)])[:, 3:-5],
    "steps": lambda traces: np.repeat(np.repeat(traces, 2, 0), 3, 1)[::2, ::3],
    "reversed": lambda traces: traces[::-1, ::-1].copy()[::-1, ::-1],
    "big-endian": lambda traces: traces.astype(">i2"),
    "Keras's channel": lambda traces: traces[:, :, None],
    "PyTorch's channel": lambda traces: traces[:, None, :],
    "records": in_records,
    "lists": np.ndarray.tolist,
    "mapped": mapped,
    **{kind: lambda traces, kind=kind: traces.astype(kind) for kind in ("u1", "i4", "u8", "f2", "f4", "f8")},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_snr_of_numpy(layout):
    labels = MADE.plaintext[:, 0] % 5
    groups = [MADE.traces[labels == label] for label in range(5)]
    within = sum(len(group) * group.var(0) for group in groups) / len(labels)
    found = sidelight.snr(LAYOUTS[layout](MADE.traces), labels=labels).bytes[0].snr
    assert found == pytest.approx(MADE.traces.var(0) / within - 1, rel=1e-3, abs=1e-6)


@pytest.mark.parametrize("key", [bytes.fromhex(KEY), list(bytes.fromhex(KEY)), MADE.key[:1], KEY.upper()])
@pytest.mark.parametrize(
    "texts",
    [
        list(map(bytes, MADE.plaintext)),
        np.array(list(map(bytes, MADE.plaintext)), object),
        [bytes(row).hex() for row in MADE.plaintext],
        MADE.plaintext.T.astype(float),
    ],
)
def test_texts_and_keys_come_as_people_hold_them(key, texts):
    assert [byte.rank for byte in sidelight.cpa(MADE.traces, plaintexts=texts, key=key).bytes] == [1] * 16


@pytest.mark.unsanitized
def test_arrays_are_neither_copied_nor_changed():
    grown = python("""
import resource, numpy as np, sidelight
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
traces = np.ones((100_000, 1000), np.float32)
traces[::2, ::3] = 2
traces[5, 5] = np.inf
traces.flags.writeable = False
before = peak()
for view in traces, traces[:, 1:], traces[::-1]:
    sidelight.ttest(view, labels=np.arange(100_000) % 2)
assert traces[5, 5] == np.inf
print(peak() - before)""")
    assert float(grown) < 100


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="this kernel counts no reads")
@pytest.mark.parametrize(
    ("file_options", "array_options"),
    [({}, {}), ({"userblock_size": 1024}, {}), ({}, {"chunks": (1, 20_011)}), ({}, {"dtype": ">i2"})],
)
def test_long_traces_in_hdf5_are_not_read_again_for_each_band(file_options, array_options):
    random = np.random.default_rng(0)
    traces, texts = random.integers(-999, 999, (500, 20_011), "i2"), random.integers(0, 256, (500, 16), "u1")
    with h5py.File("samples.h5", "w", **file_options) as file, h5py.File("set.h5", "w") as linking:
        file.create_dataset("samples", data=traces, **array_options)
        linking["traces"], linking["plaintext"] = h5py.ExternalLink("samples.h5", "samples"), texts
    before = bytes_read()
    found = sidelight.snr("set.h5")
    assert bytes_read() - before < 6 * traces.nbytes
    assert np.array_equal(found.bytes[9].snr, sidelight.snr(traces, plaintexts=texts).bytes[9].snr)


def test_a_capture_keeps_its_fields_and_says_that_it_is_simulated():
    simulated = sidelight.simulate_aes(traces=600, key=KEY, out="own.ets")
    assert np.array_equal(simulated.traces, sidelight.read(Path("own.ets")).traces)
    assert np.array_equal(sidelight.read(simulated, window=(3, 9)).traces, simulated.traces[:, 3:9])
    found = sidelight.cpa(simulated[100:])
    assert (found.traces, found.simulated, found.bytes[0].rank is None) == (500, True, False)
    assert sidelight.align(simulated).traces.shape == simulated.traces.shape


def test_a_result_shows_its_report_and_keeps_text_as_text():
    name = '"><script>alert(1)<.ets'
    found = sidelight.evaluate(MADE.save(name), byte=0, effort=0)
    frames = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: frames.append((tag, dict(attributes)))
    parser.feed(found._repr_html_())
    found.save("report.html")
    assert [(tag, own["srcdoc"]) for tag, own in frames] == [("iframe", Path("report.html").read_text())]
    assert "<script>alert" not in Path("report.html").read_text()
    assert plain(pickle.loads(pickle.dumps(found))) == plain(found)
    assert found.bytes[0].success_rate.dtype == float
    with pytest.raises(sidelight.Error, match="measured"):
        found.save(name)


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: sidelight.info("absent.ets"), FileNotFoundError, "absent.ets"),
        (lambda: sidelight.evaluate(MADE.traces, key=KEY), sidelight.Error, "give them with plaintexts=$"),
        (lambda: sidelight.evaluate(MADE.traces[1:], **KNOWN), ValueError, "800 plaintexts for 799"),
        (lambda: sidelight.evaluate(MADE.traces, **KNOWN, batch_size=0), sidelight.UsageError, "batch_size= cannot"),
        (lambda: sidelight.evaluate(MADE.traces, epoch=3), TypeError, "did you mean 'epochs'"),
        (lambda: sidelight.cpa(MADE.traces, plaintexts=MADE.plaintext, key=MADE.key), sidelight.UsageError, "keys="),
        (lambda: sidelight.info([[1, 2], [3]]), sidelight.Error, "differ in length"),
        (lambda: sidelight.info(np.zeros((0, 9))), sidelight.Error, "empty"),
        (lambda: sidelight.info(np.zeros((9, 2, 50))), sidelight.Error, "one channel"),
        (lambda: sidelight.info(np.zeros((9, 9), complex)), sidelight.Error, "complex"),
        (lambda: sidelight.snr(np.full((800, 9), np.nan), **KNOWN), sidelight.Error, "NaN"),
        (lambda: sidelight.snr(MADE.traces, **KNOWN, scheduler="tcp://127.0.0.1:1"), sidelight.UsageError, "save"),
        (lambda: sidelight.Model().predict(MADE.traces), sidelight.NotFittedError, "fit"),
    ],
)
def test_failures_are_exceptions_in_pythons_words(call, kind, words):
    with pytest.raises(kind, match=words):
        call()


ENDLESS = {"network": "mlp", "epochs": 1_000_000, "byte": 0}


def test_other_threads_run_meanwhile_and_ctrl_c_stops_the_work():
    started = threading.Event()
    # It can send the signal only if the call has let go of the GIL.
    sender = threading.Thread(target=lambda: started.wait() and os.kill(os.getpid(), signal.SIGINT))
    sender.start()
    with pytest.raises(KeyboardInterrupt):
        sidelight.evaluate(MADE.traces, **KNOWN, **ENDLESS, out="report.html", progress=lambda *_: started.set())
    sender.join()
    assert os.listdir() == []
    assert sidelight.cpa(MADE.traces, **KNOWN).key == KEY


def test_a_progress_callback_may_stop_the_work():
    with pytest.raises(ZeroDivisionError):
        sidelight.evaluate(MADE.traces, **KNOWN, **ENDLESS, progress=lambda stage, done: 1 / 0)


def guess(count):
    return sidelight.cpa(MADE.traces, **KNOWN, max_traces=count).key


def test_calls_work_side_by_side():
    with multiprocessing.pool.ThreadPool(3) as threads:
        assert threads.map(guess, [500, 600, 700]) == [KEY] * 3


@pytest.mark.unsanitized
@pytest.mark.filterwarnings("ignore:.*fork")
def test_calls_work_after_a_fork():
    with multiprocessing.get_context("fork").Pool(1) as processes:
        assert processes.apply_async(guess, [800]).get(60) == KEY


COMMANDS = {"snr": options.Snr, "ttest": options.TTest, "cpa": options.Cpa, "evaluate": options.Evaluate}
COMMANDS |= {"info": options.Info, "attack": options.Score, "study run": options.Study}
COMMANDS |= {"simulate aes": options.SimulateAes, "simulate accelerator": options.SimulateAccelerator}


@pytest.mark.parametrize("command", COMMANDS)
def test_the_keywords_are_the_commands_options(command):
    listed = set(re.findall(r"^ +--([a-z0-9-]+)", run(*command.split(), "--help").stdout, re.M))
    listed = {{"field": "fields", "table": "tables"}.get(name, name.replace("-", "_")) for name in listed}
    unshared = {"json", "kernels", "help", "progress", "plot"} | ({"device"} if command == "attack" else set())
    assert listed - unshared == COMMANDS[command].__annotations__.keys() - unshared


def test_the_stub_names_all_that_the_module_has():
    stub = ast.parse((ROOT / "python/sidelight/_core.pyi").read_text())
    named = {node.name for node in ast.walk(stub) if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    assert named | {"version"} == {name for name in dir(_core) + dir(_core.Result) if not name.startswith("_")}


def test_the_package_imports_no_framework():
    loaded = python("import sys; from sidelight import *; print(*sys.modules)").split()
    assert {"torch", "sklearn", "distributed", "scipy"}.isdisjoint(loaded)


@pytest.mark.parametrize(("name", "words"), [("evaluate", r"falls to \d+ simulated"), ("guard", r"attacks: [5-9]\d%")])
def test_the_examples_run(name, words):
    assert re.search(words, python((ROOT / "examples" / f"{name}.py").read_text()))
