import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import sidelight
from guarding import bumps
from harness import KEY, SBOX, capture, result, weight


def queries(count, seed):
    random = np.random.default_rng(seed)
    labels = random.permutation(np.arange(count) % 3)
    return random.normal(size=(count, 48)) + 1.2 * (np.arange(48) // 16 == labels[:, None]), labels


NAMES = np.array(["benign", "zombie", "adversarial"])


@pytest.fixture(scope="module")
def detector():
    traces, labels = queries(1500, 0)
    return sidelight.Detector(false_alarms=0.05, epochs=10).fit(traces, NAMES[labels])


def test_a_model_predicts_attacks_and_travels():
    profiling, attacked = capture(2000, noise=0.3, key=None), capture(200, noise=0.3, seed=1)
    model = sidelight.Model(byte=[2, 5], leakage="sbox-hw").fit(
        profiling.traces, profiling.plaintext, keys=profiling.key
    )
    probabilities = model.predict_proba(attacked.traces)
    assert probabilities.shape == (200, 2, len(model.classes_)) == (200, 2, 9)
    assert (model.predict(attacked.traces) == weight(SBOX[attacked.plaintext ^ attacked.key])[:, [2, 5]]).mean() > 0.9

    found = model.attack(attacked.traces, attacked.plaintext, key=KEY)
    scored = sidelight.score(list(probabilities.swapaxes(0, 1)), plaintexts=attacked.plaintext, key=KEY, byte=[2, 5])
    assert found.key == scored.key == f"????{KEY[4:6]}????{KEY[10:12]}" + "?" * 20
    assert scored.bytes[0].success_rate == pytest.approx(found.bytes[0].success_rate, abs=0.05)

    model.save("model.h5")
    assert result("attack", "model.h5", attacked.save("attack.ets"))["traces_to_90"] == found.traces_to_90
    for again in sidelight.Model.load("model.h5"), pickle.loads(pickle.dumps(model)):
        assert np.array_equal(again.predict_proba(attacked.traces), probabilities)
    assert model.explain(attacked.traces).heats[0].peak_sample in (4, 5)
    model.export("model.onnx", byte=5)
    with pytest.raises(sidelight.Error, match="not a detector"):
        sidelight.Detector.load("model.h5")


def test_an_evaluation_keeps_its_model():
    made = capture()
    found = sidelight.evaluate(made.traces, plaintexts=made.plaintext, key=KEY, byte=0)
    assert found.trained.attack(made.traces, made.plaintext, key=KEY).traces_to_90 == found.traces_to_90


def test_a_detector_agrees_with_its_own_test_and_the_programs(detector):
    traces, labels = queries(900, 1)
    tested = detector.test(traces, NAMES[labels])
    assert list(detector.classes_) == sorted(NAMES)
    assert (detector.predict(traces) == NAMES[labels]).mean() == pytest.approx(tested.accuracy)
    assert tested.accuracy > 0.97
    assert detector.alarms(traces)[labels == 0].mean() == pytest.approx(tested.false_alarm_rate)
    assert detector.alarms(traces, false_alarms=0.3)[labels == 0].mean() == pytest.approx(0.3, abs=0.1)
    assert np.array_equal(detector.classes_[detector.predict_proba(traces).argmax(1)], detector.predict(traces))

    detector.save("detector.h5")
    np.savez("test.npz", traces=traces, label=NAMES[labels])
    assert result("guard", "test", "detector.h5", "test.npz")["accuracy"] == tested.accuracy
    for again in sidelight.Detector.load("detector.h5"), pickle.loads(pickle.dumps(detector)):
        assert np.array_equal(again.predict(traces), detector.predict(traces))


def test_false_can_be_the_benign_class():
    traces, labels = bumps(classes=2)
    fitted = sidelight.Detector(benign=False, epochs=2).fit(traces, labels == 1)
    fresh, labels = bumps(classes=2, seed=1)
    margins = fitted.margins(fresh)
    assert np.median(margins[labels == 0]) < 0 < np.median(margins[labels == 1])


def test_a_detector_keeps_the_sampling_and_the_classes_through_memory():
    result("simulate", "accelerator", "--network", "dense(24) relu", "--queries", 1350, "--out", "set.ets")
    stored = result("guard", "train", "set.ets", "--epochs", 2, "--out", "file.h5")
    held = sidelight.read("set.ets")
    labels = np.where(held.label == "benign", "0", "1")
    fitted = sidelight.Detector(benign="0", epochs=2).fit(held, labels)
    adapted = fitted.adapt(held.traces[labels == "0"] + np.float32(0.5))
    assert adapted.classes_.tolist() == ["0", "1"]
    assert stored["baseline"]["readings_per_second"] > 0
    for own in fitted, adapted:
        for name in "readings_per_second", "trigger_at":
            assert own.manifest_["baseline"][name] == stored["baseline"][name]


def test_a_dead_sensor_never_looks_benign(detector):
    for level in -1, 0, 0.4:
        dead = np.full((1, 48), level)
        assert detector.alarms(dead)
        assert detector.predict(dead) != "benign"


def test_watching_gives_each_verdict_and_can_be_stopped(detector):
    traces, _ = queries(60, 2)
    events = []
    summary = detector.watch(traces, events.append)
    verdicts = [event.verdict == "alarm" for event in events if event.event == "verdict"]
    assert verdicts == list(detector.alarms(traces))
    assert summary.alarms == sum(verdicts)
    with pytest.raises(KeyError):
        detector.watch(traces, lambda event: event["absent"])


@pytest.mark.parametrize("classes", [np.array([10, 2, -1]), np.array([0.5, 2.0, 1.0]), np.array(["10", "2", "3"])])
def test_scikit_learn_can_clone_search_and_score_it(classes):
    traces, labels = queries(300, 0)
    search = GridSearchCV(sidelight.Detector(), {"epochs": [8]}, cv=2).fit(traces, classes[labels])
    assert search.best_score_ > 0.9
    assert np.array_equal(search.classes_, np.sort(classes))
    assert (search.predict(traces) == classes[labels]).mean() > 0.9
    assert repr(clone(search.best_estimator_)) == "Detector(epochs=8)"
