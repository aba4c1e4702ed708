"""Outputs appear whole or not at all, and nothing that existed is lost."""

import csv
import json
import re
import resource
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from harness import QUICK, Page, capture, command, refusal, result, run

DATA = capture(300)
WRITERS = {
    "evaluate": ("evaluate", "set.h5", "--network", "ascad", "--epochs", 10**6),
    "profile": ("profile", "set.h5", "--network", "ascad", "--epochs", 10**6),
    "simulate": ("simulate", "aes", "--traces", 10**6, "--samples", 1000, "--threads", 1),
}


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("name", "stop"), [("evaluate", signal.SIGINT), ("profile", signal.SIGTERM), ("simulate", signal.SIGINT)]
)
def test_an_interrupt_loses_nothing(name, stop):
    DATA.save("set.h5")
    Path("out").write_text("earlier result")
    before = files()
    with subprocess.Popen(command(*WRITERS[name], "--out", "out"), stderr=subprocess.PIPE, text=True) as process:
        assert "%" in process.stderr.readline(), "progress shows that the work has begun"
        process.send_signal(stop)
        assert "interrupted" in process.stderr.read()
    assert process.returncode == -stop
    assert files() == before


@pytest.mark.parametrize(
    "arguments",
    [
        ("evaluate", "set.h5", *QUICK, "--network", "ascad"),
        ("profile", "set.h5", "--network", "ascad"),
        ("simulate", "aes"),
    ],
)
def test_a_failed_write_loses_nothing(arguments):
    DATA.save("set.h5")
    Path("out").write_text("earlier result")
    before = files()
    line = refusal(
        *arguments, "--out", "out", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
    )
    assert "out: cannot be written" in line
    assert files() == before


def test_a_search_without_temporary_space_says_so():
    DATA.save("set.h5")
    line = refusal("evaluate", "set.h5", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
    assert "set TMPDIR" in line
    assert list(files()) == ["set.h5"]


def test_traces_are_never_overwritten():
    DATA.save("set.h5")
    DATA.save("other.h5")
    Path("link.h5").symlink_to("set.h5")
    Path("damaged").write_bytes(Path("set.h5").read_bytes()[:-10])
    before = files()
    assert "also an input" in refusal("profile", "set.h5", "--out", "link.h5")
    assert "will not be overwritten" in refusal("evaluate", "set.h5", "--out", "other.h5")
    assert "will not be overwritten" in refusal("simulate", "aes", "--out", "other.h5")
    assert "another output" in refusal("evaluate", "set.h5", "--out", "same", "--save-model", Path("same").absolute())
    assert "will not be overwritten" in refusal("simulate", "aes", "--out", "damaged")
    assert "cannot be made a folder" in refusal("demo", "--out", "set.h5")
    assert files() == before


def test_a_bad_output_path_is_refused_before_the_work():
    DATA.save("set.h5")
    assert "absent/out.html: cannot be written" in refusal(*WRITERS["evaluate"], "--out", "absent/out.html")


def test_default_reports_do_not_replace_each_other():
    reports = [result("evaluate", DATA.save("set.h5"), *QUICK)["report"] for _ in range(2)]
    assert reports == ["set.report.html", "set-2.report.html"]
    assert all(Path(report).exists() for report in reports)


def test_the_page_stands_alone_and_its_command_repeats_the_run():
    found = result("evaluate", DATA.save("my set's.h5"), *QUICK, "--seed", 5, "--out", "page.html")
    page = Page("page.html")
    assert page.texts("h1") == [found["sentence"]]
    assert not [element for element in page.elements if "src" in element or "href" in element]
    assert json.loads(page.texts("script")[0])["bytes"] == found["bytes"]
    assert json.loads(run(*shlex.split(page.texts("pre")[0])[1:]).stdout) == found


def test_a_files_name_stays_text():
    name = "<!--<script><img src=x onerror=alert(1)>{{ 1 }}\x1b[31m$(id)/script>.h5"
    Path(name).parent.mkdir()
    for path in name, name.replace("/", "") + "\udcff":
        done = run("evaluate", DATA.save(path), *QUICK, "--out", "page.html")
        assert done.returncode == 0, done.stderr
        page = Page("page.html")
        assert (len(page.texts("script")), page.texts("img")) == (3, [])
        assert path.rstrip("\udcff") in json.loads(page.texts("script")[0])["attack"]["file"]
        assert "\x1b" not in run("info", path).stdout


def test_csv_holds_both_curves():
    found = result("evaluate", DATA.save("set.h5"), *QUICK, "--out", "curves.csv")["bytes"][0]
    rows = list(csv.DictReader(Path("curves.csv").read_text().splitlines()))
    for curve in found, found["other_likelihood"]:
        ranks = [float(row["guessing_entropy"]) for row in rows if row["likelihood"] == curve["likelihood"]]
        assert ranks == pytest.approx(curve["guessing_entropy"], rel=1e-5)


def test_the_demo_does_both_jobs_and_says_that_they_are_simulated():
    done = run("demo")
    key = result("info", "sidelight-demo/simulated-aes.ets")["key"]
    assert re.search(r"Leakage found on simulated traces: \d+ traces reveal all 16 key bytes", done.stdout)
    assert f"{key} (confirmed" in done.stdout
    assert "simulated" in Page("sidelight-demo/simulated-aes.report.html").texts("h1")[0]
    assert float(re.search(r"simulated traces, the detector's balanced accuracy is ([\d.]+)%", done.stdout)[1]) > 80
    for page in "report", "explained":
        assert "simulated" in Page(f"sidelight-demo/simulated-accelerator.{page}.html").texts("title")[0]
