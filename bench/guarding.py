"""The detector's accuracy on the simulated testbed, with its controls, and on measured appliance currents."""

import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
import torch

import baselines
from program import print_row
from testbed import DATA, Named, Result, Testbed

PARTS = ["guard-default", "guard-uniguard", "guard-controls", "guard-baselines"]

# The default detector's settings were chosen on seeds from 100 up, and on the training part of MANY.
KNOWN = [Named(f"known-{seed}", ("--seed", seed)) for seed in range(1, 11)]
MANY = Named("many", ("--seed", 11, "--victims", 100, "--queries", 450, "--test-share", 0.1))
UNSEEN = Named("unseen", ("--seed", 12, "--victims", 100, "--queries", 90, "--test-share", 1))
SETTINGS = {
    "Known victim": [(victim, victim) for victim in KNOWN],
    "90/10 split": [(MANY, MANY)],
    "Unseen victims": [(MANY, UNSEEN)],
}

PAPERS, DISTURBED = Named("paper's", ("--leave-out", "disturbed")), Named("disturbed")
DEFAULT = Named("default")
# Within minutes on one core, a small network that sees many epochs does better than the paper's, which sees few.
UNIGUARD = Named(
    "uniguard",
    (
        "--network",
        "uniguard",
        "--batch-size",
        32,
        "--layers",
        2,
        "--units",
        32,
        "--steps",
        250,
        "--epochs",
        16,
        "--learning-rate",
        0.005,
    ),
)
HEADINGS = ("Four classes", "Merged", "Working attacks caught at 1%", "False alarms")


def each[Item](task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(task, items))


def rows_of(results: list[Result], method: str | None, outcome: str, label: str | None = None) -> list[Result]:
    rows = [
        row for result in results for row in result["detection"] if (row["method"], row["outcome"]) == (method, outcome)
    ]
    return [row for row in rows if method or row["class"] == label]


def summary(shares: list[float | None], ranged: bool = True) -> str:
    values = 100 * np.array([share for share in shares if share is not None])
    if len(values) == 0:
        return ""
    return f"{values.mean():.1f}" + (f" ({values.min():.0f}-{values.max():.0f})" if ranged and len(values) > 2 else "")


def figures(results: list[Result]) -> list[str]:
    return [
        summary([result["balanced_accuracy"] for result in results]),
        summary([result["merged_balanced_accuracy"] for result in results]),
        summary([row["detection_at_1_percent"] for row in rows_of(results, None, "worked")]),
        summary([result["false_alarm_rate"] for result in results], ranged=False),
    ]


def pooled(rows: list[Result], key: str) -> str:
    rows = [row for row in rows if row[key] is not None]
    return (
        f"{100 * np.average([row[key] for row in rows], weights=[row['traces'] for row in rows]):.1f}" if rows else ""
    )


def accuracy(testbed: Testbed, detector: Named) -> None:
    def measure(job: tuple[Named, Named, Named]) -> Result:
        training, test, queries = job
        return testbed.result(detector, training, queries, test, queries)

    # The longest jobs first, and one for each model before any that would wait for it.
    order = SETTINGS["90/10 split"] + SETTINGS["Known victim"] + SETTINGS["Unseen victims"]
    each(measure, [(*pair, queries) for pair in order for queries in (DISTURBED, PAPERS)])
    print_row("Setting", "Queries", "Detector", *HEADINGS, heading=True)
    for setting, pairs in SETTINGS.items():
        for queries in PAPERS, DISTURBED:
            print_row(setting, queries.name, detector.name, *figures([measure((*pair, queries)) for pair in pairs]))


def methods(testbed: Testbed) -> None:
    def known(training: Named, test: Named) -> list[Result]:
        return each(lambda victim: testbed.result(DEFAULT, victim, training, victim, test), KNOWN)

    results, unprepared = known(DISTURBED, DISTURBED), known(PAPERS, DISTURBED)
    print_row(
        "Method",
        "Worked",
        "Caught at 1%, if it worked",
        "If it failed",
        "Alarms",
        "Alarms, if trained without disturbed queries",
        heading=True,
    )
    for method in dict.fromkeys(row["method"] for row in results[0]["detection"] if row["method"]):
        every, worked, failed = (rows_of(results, method, outcome) for outcome in ("all", "worked", "failed"))
        share = sum(row["traces"] for row in worked) / sum(row["traces"] for row in every)
        print_row(
            f"`{method}`" + " (held out)" * every[0]["held_out"],
            "" if every[0]["benign"] else f"{100 * share:.0f}",
            *(pooled(rows, "detection_at_1_percent") for rows in (worked, failed)),
            *(pooled(rows, "alarm_rate") for rows in (every, rows_of(unprepared, method, "all"))),
        )


def shuffled(testbed: Testbed, victim: Named) -> Named:
    path = testbed.folder / f"{victim.name}.shuffled.npy"
    with h5py.File(testbed.traces(victim)) as file:
        np.save(path, np.random.default_rng(0).permutation(file["metadata/label"][:].astype(str)))
    return Named("shuffled", ("--labels", path))


def simple_baselines(testbed: Testbed) -> None:
    torch.set_num_threads(1)
    print_row("Setting", "Queries", "Baseline", *HEADINGS, heading=True)
    for setting, pairs in SETTINGS.items():
        for queries in PAPERS, DISTURBED:
            for features in baselines.mean_and_length, baselines.pixel_statistics:
                paths = [(testbed.traces(training), testbed.traces(test)) for training, test in pairs]
                results = [baselines.result(features, *pair, queries is DISTURBED) for pair in paths]
                print_row(setting, queries.name, features.__name__.replace("_", " "), *figures(results))


def controls(testbed: Testbed) -> None:
    first = KNOWN[0]

    def changed(name: str, *options: object) -> Named:
        return Named(f"{first.name}-{name}", first.options + options)

    cases = {
        "The default": (DEFAULT, first),
        "Labels shuffled in training": (shuffled(testbed, first), first),
        "Triggers sent to a clean victim": (DEFAULT, changed("clean", "--clean")),
    }
    for scale in 2, 1 / 2, 1 / 4, 1 / 8:
        cases[f"Signal scaled by {scale:g}"] = DEFAULT, changed(f"signal-{scale:g}", "--full-load", 30 * scale)
    results = each(lambda case: testbed.result(*case, DISTURBED, case[1], DISTURBED), list(cases.values()))
    print_row("The first known victim, with disturbed queries", *HEADINGS, "Triggers caught at 1%", heading=True)
    for title, result in zip(cases, results, strict=True):
        print_row(
            title, *figures([result]), pooled(rows_of([result], None, "all", "backdoor"), "detection_at_1_percent")
        )


def appliances(testbed: Testbed) -> None:
    def measure(seed: int) -> Result:
        training, test = (DATA / "appliances" / f"plaid-{part}.npz" for part in ("train", "test"))
        model = testbed.make(f"default.plaid-{seed}.h5", "guard", "train", training, "--seed", seed)
        document: Result = json.loads(
            testbed.make(f"default.plaid-{seed}.json", "guard", "test", model, test).read_text()
        )
        return document

    accuracies = [result["accuracy"] for result in each(measure, range(5))]
    print_row("Measured data", "Accuracy with default settings", "Over five seeds", "MiniRocket", heading=True)
    print_row("PLAID", summary(accuracies[:1]), ", ".join(summary([share]) for share in accuracies), 94.5)


def run(folder: Path, parts: list[str]) -> None:
    testbed = Testbed(folder)
    if "guard-default" in parts:
        appliances(testbed)
        accuracy(testbed, DEFAULT)
        methods(testbed)
    if "guard-uniguard" in parts:
        accuracy(testbed, UNIGUARD)
    if "guard-controls" in parts:
        controls(testbed)
    if "guard-baselines" in parts:
        simple_baselines(testbed)
