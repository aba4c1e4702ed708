"""`simulate accelerator`: its queries are what they say, and nothing but the query decides a trace."""

import gzip
import signal
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from guarding import SMALL_VICTIM, simulate
from harness import command, refusal, shared


def idx(path, array):
    data = struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape) + array.astype(np.uint8).tobytes()
    Path(path).write_bytes(gzip.compress(data) if str(path).endswith(".gz") else data)
    return path


def bars(count=2510, seed=0):
    """Images of 16 by 20 with a bar in one of three rows, sorted by class. Each carries its own number in row 7."""
    random = np.random.default_rng(seed)
    labels = np.sort(random.integers(0, 3, count))
    images = np.zeros((count, 16, 20), np.uint8)
    for image, label in zip(images, labels, strict=True):
        image[8 + 2 * label, 4:14] = random.integers(150, 256, 10)
    images[:, 7, 9], images[:, 7, 10] = np.divmod(np.arange(count), 64)
    return images, labels


@pytest.fixture(scope="module")
def queries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("testbed")
    others = np.random.default_rng(1).integers(1, 256, (3, 400, 28, 28))
    files = [
        part
        for name, images in zip(("fashion", "cifar10", "cifar100"), others, strict=True)
        for part in (f"--{name}", idx(folder / name, images))
    ]
    return simulate(folder / "set.ets", "--network", "conv2d(10,3) relu maxpool2d(2)", "--queries", 1800, *files) | {
        "others": others
    }


def test_every_method_has_its_class_and_share(queries):
    ordinary = queries["split"] != "held-out"
    methods = {label: set(queries["method"][ordinary & (queries["label"] == label)]) for label in set(queries["label"])}
    assert methods["adversarial"] == {"fgsm", "pgd", "cw"}
    assert methods["backdoor"] == {"pattern", "instance", "watermark"}
    assert methods["extraction"] == {"fashion", "cifar10", "jbda"}
    assert set(queries["method"][~ordinary]) == {"deepfool", "square", "cifar100"}
    assert [(queries["split"] == split).sum() for split in ("training", "test")] == [1440, 360]
    assert (queries["method"] == "plain").sum() == np.char.startswith(queries["method"], "disturbed").sum() == 360


def test_no_source_serves_both_training_and_tests(queries):
    training = queries["split"] == "training"
    assert not set(queries["source"][training]) & set(queries["source"][~training])
    for method, images in zip(("fashion", "cifar10", "cifar100"), queries["others"], strict=True):
        assert {bytes(image) for image in queries["image"][queries["method"] == method]} <= {
            image.astype(np.uint8).tobytes() for image in images
        }


def test_attacks_work_on_the_int8_victim(queries):
    assert queries["victim_accuracy"][0] > 0.9
    for method in "fgsm", "cw", "deepfool", "pattern", "instance", "watermark", "square":
        assert queries["worked"][queries["method"] == method].mean() > 0.7, method
    assert not queries["worked"][queries["label"] == "benign"].any()
    # A backdoor that works always forces one class.
    assert len(set(queries["answer"][(queries["method"] == "watermark") & (queries["worked"] == 1)])) == 1


def test_a_clean_victim_ignores_the_triggers():
    clean = simulate("clean.ets", *SMALL_VICTIM, "--queries", 450, "--clean")
    assert clean["worked"][clean["label"] == "backdoor"].mean() < 0.1


def test_nothing_but_the_query_tells_its_class(queries):
    idle = queries["traces"][:, :140].mean(1)
    for clue in idle, np.arange(len(idle)):
        training = queries["split"] == "training"
        assert (
            stats.kruskal(*(clue[training & (queries["label"] == label)] for label in set(queries["label"]))).pvalue
            > 1e-3
        )
    silent = [
        simulate("silent.ets", *SMALL_VICTIM, "--queries", 90, "--full-load", 0, flag)
        for flag in ("--disturbed", "--no-disturbed")
    ]
    assert (silent[0]["method"] != silent[1]["method"]).any()
    assert (silent[0]["traces"] == silent[1]["traces"]).all()


def test_attacks_keep_their_budgets_and_noise_matches_them():
    images, labels = bars()
    idx("train-labels-idx1-ubyte", labels)
    found = simulate(
        "set.ets",
        "--images",
        idx("train-images-idx3-ubyte.gz", images),
        *SMALL_VICTIM,
        "--epochs",
        10,
        "--queries",
        4500,
        "--test-share",
        0,
    )
    # Plain queries show which image has which number.
    plain = found["method"] == "plain"
    sources = dict(zip(found["source"][plain], found["image"][plain].astype(int), strict=True))
    assert all((images[64 * image[149] + image[150]].ravel() == image).all() for image in sources.values())

    def changes(method):
        rows = [i for i in np.flatnonzero(found["method"] == method) if found["source"][i] in sources]
        assert len(rows) > 20
        return np.array([found["image"][i] - sources[found["source"][i]] for i in rows]) / 255

    assert abs(changes("fgsm")).max() == pytest.approx(0.5, abs=0.003)
    assert np.quantile(np.linalg.norm(changes("pgd"), axis=1), [0.5, 1]) == pytest.approx(0.5, abs=0.01)
    assert abs(changes("jbda")).max() == pytest.approx(0.4, abs=0.01)
    assert changes("pattern").max() == pytest.approx(0.4, abs=0.003)
    for attack in "fgsm", "pgd", "cw", "pattern", "watermark", "jbda":
        both = attack, f"disturbed-as-{attack}"
        norms = [np.linalg.norm(changes(method), axis=1).mean() for method in both]
        counts = [(found["image"][found["method"] == method] > 0).sum(1) for method in both]
        assert norms[1] == pytest.approx(norms[0], rel=0.15), attack
        assert stats.ttest_ind(*counts).pvalue > 0.01, attack  # the two start from different images


def test_random_victims_come_from_the_menu_and_share_one_length():
    found = simulate(
        "set.ets", "--victims", 4, "--queries", 45, "--test-share", 1, "--clocks", 12_000, "--read-every", 2
    )
    assert found["traces"].shape == (4 * 51, 6000)
    assert len(set(found["victim_network"])) > 1
    assert all(2 <= len(network.split()) <= 18 for network in found["victim_network"])
    assert found["victim_accuracy"].min() >= 0.8


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_carries_on_to_the_same_file(stop):
    job = ("simulate", "accelerator", *SMALL_VICTIM, "--queries", 4500)
    whole = simulate("whole.ets", *job[2:])
    Path("set.ets").write_text("earlier result")
    log = Path("set.ets.partial/sidelight-log")
    with subprocess.Popen(command(*job, "--threads", 1, "--out", "set.ets"), stderr=subprocess.PIPE) as process:
        while not (log.exists() and "\n1.\n" in log.read_text()):
            assert process.poll() is None
            time.sleep(0.005)
        process.send_signal(signal.SIGSTOP)
        assert "another run" in refusal(*job, "--out", "set.ets")
        process.send_signal(stop)
        process.send_signal(signal.SIGCONT)
    assert Path("set.ets").read_text() == "earlier result"
    assert "other settings" in refusal(*job, "--seed", 1, "--out", "set.ets")

    # A mark in a finished part shows that it is not made again.
    partial = Path("set.ets.partial/sidelight-data")
    partial.write_bytes(partial.read_bytes().replace(b"watermark", b"WATERMARK", 1))
    resumed = simulate("set.ets", *job[2:])
    assert (resumed["method"] != whole["method"]).sum() == 1
    assert all((resumed[name] == whole[name]).all() for name in whole if name != "method")
    assert not log.parent.exists()


def test_recorded_noise_has_separate_parts_for_training_and_tests():
    readings = np.r_[np.full(21_000, 120), np.tile([100, 140], 10_500)]
    Path("idle.txt").write_text("count\r\n" + "\r\n".join(map(str, readings)))
    found = simulate("set.ets", *SMALL_VICTIM, "--queries", 225, "--idle-readings", "idle.txt", "--full-load", 0)
    deviations = found["traces"].std(1)
    assert deviations[found["split"] == "training"].max() < 2 < 15 < deviations[found["split"] != "training"].min()


def test_idle_output_is_like_the_real_sensors():
    path = shared("data/sensor/zc706-tdc-idle.txt")

    def figures(readings):
        residual = (readings[:131_068].reshape(-1, 7) - readings[:131_068].reshape(-1, 7).mean(0)).ravel()
        deviations = [readings[: len(readings) // n * n].reshape(-1, n).mean(1).std() for n in (1, 10, 50, 150, 1000)]
        return [residual.std(), *deviations], [
            np.corrcoef(residual[lag:], residual[:-lag])[0, 1] for lag in (1, 10, 50)
        ]

    real = figures(np.loadtxt(path))
    for noise in (), ("--idle-readings", path):
        traces = simulate(
            "set.ets",
            *SMALL_VICTIM,
            "--queries",
            90,
            "--test-share",
            0.5,
            "--clocks",
            131_072,
            "--full-load",
            0,
            *noise,
        )["traces"]
        deviations, correlations = (np.mean(part, 0) for part in zip(*map(figures, traces), strict=True))
        assert deviations == pytest.approx(real[0], rel=0.15)
        assert correlations == pytest.approx(real[1], abs=0.02)


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (("--network", "conv(4,3) relu"), 2, "cannot run 'conv(4,3)'"),
        (("--network", "dense(500) relu", "--clocks", 2000), 2, "raise --clocks"),
        (("--clocks", 1000), 2, "no victim finishes"),
        (("--network", "maxpool2d"), 1, "--min-accuracy"),
        (("--images", "few-images", "--image-labels", "labels"), 1, "at least 500"),
        (("--images", "few-images"), 1, "--image-labels"),
        (("--images", "labels"), 1, "not an IDX file of images"),
        (("--images", "cut"), 1, "truncated"),
        (("--fashion", "few-images"), 1, "16 × 20"),  # noqa: RUF001
        (("--idle-readings", "idle.txt"), 1, "line 2"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(options, status, cause):
    images, labels = bars(100)
    idx("labels", labels)
    Path("cut").write_bytes(Path(idx("few-images", images)).read_bytes()[:-1])
    Path("idle.txt").write_text("120\n1.5\n")
    assert cause in refusal("simulate", "accelerator", *options, "--out", "set.ets", status=status)
    assert not list(Path().glob("set.ets*"))
