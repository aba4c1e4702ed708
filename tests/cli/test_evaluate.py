"""Keys, ranks and verdicts on captures whose answer is known."""

import h5py
import numpy as np
import pytest

from harness import KEY, QUICK, SBOX, capture, result, run, weight

OTHER_KEY = "000102030405060708090a0b0c0d0e0f"


def evaluate(data, *options):
    return result("evaluate", data.save("set.h5"), "--out", "report.json", *options)


def attack(data, *options, without=()):
    return result("attack", "model.h5", data.save("attacked.h5", *without), "--out", "report.json", *options)


def ranks(found):
    return [byte["rank"] for byte in found["bytes"]]


def sbox_bits(plaintext, _ciphertext, key):
    return 4 * np.unpackbits(SBOX[plaintext ^ key][:, :1], axis=1)


def text_weights(plaintext, ciphertext, _key):
    return weight(np.hstack([plaintext, ciphertext]))


def text_bits(plaintext, _ciphertext, _key):
    return 8 * np.unpackbits(plaintext[:, :2], axis=1)


def test_a_leaking_device_gives_its_whole_key():
    found = evaluate(capture(1500))
    assert (found["key"], found["key_confirmed"], found["leakage_found"], ranks(found)) == (KEY, True, True, [1] * 16)
    assert (found["attack"]["first_trace"], found["attack"]["traces"], found["simulated"]) == (1200, 300, False)
    for byte in found["bytes"]:
        below = [n for n, rate in zip(byte["traces"], byte["success_rate"], strict=True) if rate < 0.9]
        assert byte["traces_to_90"] == below[-1] + 1 <= found["traces_to_90"] < 30
        assert len(byte["guessing_entropy"]) == len(byte["traces"]) == 300
        # No model can beat the channel, whose signal has four times the variance of its noise.
        assert 0.7 < byte["perceived_information"] < np.log2(1 + 4) / 2 + 0.1


def test_the_key_likelihood_beats_the_label_likelihood_on_a_weak_leak():
    data = capture(12_000, noise=10)
    by_key, by_label = (
        evaluate(data, "--byte", 3, "--epochs", 10, "--likelihood", name)["bytes"][0] for name in ("key", "label")
    )
    assert by_key["success_rate"][499] > 0.85
    assert by_label["success_rate"][499] < 0.4
    assert by_key["other_likelihood"]["success_rate"] == by_label["success_rate"]


@pytest.mark.parametrize(
    ("leakage", "leak"),
    [
        ("sbox-hd", lambda p, _c, k: weight(SBOX[p ^ k] ^ p ^ k)),
        ("sbox-bit0", sbox_bits),
        ("sbox-bit6", sbox_bits),
        ("sbox-id", sbox_bits),
    ],
)
def test_other_first_round_models(leakage, leak):
    found = evaluate(capture(4000, leak, key=None), "--leakage", leakage, "--byte", 0, "--epochs", 10)
    assert (found["leakage_found"], ranks(found)) == (True, [1])


def test_the_last_round_gives_the_cipher_key():
    last_key = np.frombuffer(bytes.fromhex("d014f9a8c9ee2589e13f0cc8b6630ca6"), np.uint8)  # FIPS 197, appendix A
    shifted = [0, 5, 10, 15, 4, 9, 14, 3, 8, 13, 2, 7, 12, 1, 6, 11]
    data = capture(1500, lambda _p, c, _k: weight(np.argsort(SBOX)[c ^ last_key] ^ c[:, shifted]))
    found = evaluate(data, "--leakage", "last-round-hd", "--epochs", 20)
    assert (found["key"], found["round_key"], found["key_confirmed"]) == (KEY, last_key.tobytes().hex(), True)


@pytest.mark.parametrize("rest", ["a0" * 8, "a0" * 16])
def test_longer_keys_give_their_first_round_key(rest):
    found = evaluate(capture(1000, key=KEY + rest), "--epochs", 20)
    assert (found["key"], found["key_confirmed"], found["leakage_found"]) == (KEY, None, True)
    assert "not the whole cipher key" in found["notes"][-1]


def test_only_the_bytes_in_the_window_are_found():
    data = capture(3000)
    data.traces = np.hstack([data.traces[:, 4:6], np.full((3000, 10), 7, "i2")])  # constant samples do no harm
    found = evaluate(data, "--epochs", 10)
    assert [byte["index"] for byte in found["bytes"] if byte["finding"] == "leaks"] == [2]
    assert "reveal key byte 2 " in found["sentence"]


def test_weights_that_profiling_never_saw_do_not_sink_the_key():
    data = capture(2000, noise=0.3)
    rare = np.isin(weight(SBOX[data.plaintext[:, 0] ^ data.key[:, 0]]), [0, 8])
    for name, array in data.arrays().items():
        setattr(data, name, array[np.argsort(rare, kind="stable")])
    found = evaluate(data, "--byte", 0, "--attack-traces", 2 * rare.sum())
    assert found["model"]["predictors"][0]["class_counts"][::8] == [0, 0]
    assert ranks(found) == [1]


def test_pure_noise_rarely_raises_an_alarm():
    alarms = 0
    for seed in range(40):
        found = evaluate(capture(300, lambda p, *_: 0 * p[:, :4], seed=seed), "--epochs", 3, "--draws", 1)
        alarms += found["leakage_found"]
        assert found["leakage_found"] or found["sentence"] == "No leakage found with 60 traces by these methods."
    assert "Only templates" in found["notes"][0], "240 traces are too few for networks"
    assert alarms <= 5  # a rate of 5% exceeds this 1.4% of the time


@pytest.mark.parametrize("leak", [text_weights, text_bits])
def test_a_device_that_leaks_only_its_text_fails_the_control(leak):
    data = capture(10_000, leak, noise=0.3)
    assert evaluate(data, "--byte", "0,1", "--epochs", 15)["verdict"] == "no leakage found"
    found = evaluate(data, "--byte", "0,1", "--epochs", 15, "--network", "ascad", "--leakage", "sbox-hw")
    assert 1 in ranks(found), "without the control this would look like success"
    assert {byte["finding"] for byte in found["bytes"] if byte["rank"] == 1} == {"not beyond the text"}
    assert (found["leakage_found"], found["verdict"]) == (False, "no leakage found")


def test_a_real_leak_beside_the_texts_passes_the_control():
    data = capture(10_000, lambda p, _c, k: weight(np.hstack([p, p ^ k, SBOX[p ^ k]])[:, ::16]), noise=0.1)
    assert evaluate(data, "--byte", 0, "--epochs", 15)["leakage_found"]


@pytest.mark.parametrize("model", [("sbox-id",), ("sbox-bits", "--network", "ascad")])
def test_identity_labels_with_one_key_are_inconclusive(model):
    found = evaluate(capture(4000, sbox_bits), "--leakage", *model, "--byte", 0, "--epochs", 10)
    assert (found["verdict"], found["leakage_found"], ranks(found)) == ("inconclusive", False, [1])
    assert found["traces_to_90"] < 10


def test_a_mistyped_key_never_clears_a_device():
    found = evaluate(capture(1000), "--key", OTHER_KEY, "--epochs", 5)
    assert found["verdict"] == "inconclusive"
    assert "check the key" in found["sentence"]


def test_a_varying_attack_key_is_ranked_by_offset():
    found = evaluate(capture(1500, key=None), "--byte", 5)
    assert (found["key"], found["bytes"][0]["guess"], ranks(found), found["leakage_found"]) == (None, "00", [1], True)


def test_the_seed_decides_everything():
    data = capture()
    first, again, other = (evaluate(data, *QUICK, "--network", "aes-rd", "--seed", seed)["bytes"] for seed in (1, 1, 2))
    assert first == again != other


def test_attack_traces_play_no_part_in_the_model():
    data = capture()
    before = evaluate(data, *QUICK)["model"]
    data.traces[480:] += 1000
    found = evaluate(data, *QUICK)
    assert found["model"] == before
    assert found["attack"]["shift"] == pytest.approx(1000 / data.traces[:480].std(), rel=0.05)
    assert np.isfinite(found["bytes"][0]["perceived_information"])
    assert "standard deviations from the profiling traces" in found["notes"][-1]


def test_a_streamed_set_gives_the_same_answer():
    data = capture(40_000, noise=3)
    held, streamed = (evaluate(data, "--byte", 0, "--epochs", 3, "--memory", size)["bytes"][0] for size in (256, 1))
    assert streamed["perceived_information"] != held["perceived_information"], "the shuffle differs"
    assert streamed["perceived_information"] == pytest.approx(held["perceived_information"], rel=0.03)


def test_streaming_gives_the_same_bits_from_any_layout():
    data = capture(40_000)
    np.savez("columns.npz", **data.arrays() | {"traces": np.asfortranarray(data.traces)})
    for name, compression in ("chunks.h5", None), ("gzip.h5", "gzip"):
        with h5py.File(data.save(name, "traces"), "a") as file:
            file.create_dataset("traces", data=data.traces, chunks=(999, 5), compression=compression)
    expected = evaluate(data, *QUICK, "--memory", 1)["bytes"]
    for name in "columns.npz", "chunks.h5", "gzip.h5":
        assert result("evaluate", name, *QUICK, "--memory", 1)["bytes"] == expected


class TestProfileThenAttack:
    @pytest.fixture(autouse=True)
    def model(self, in_own_folder):
        self.data = capture(1500)
        result("profile", self.data.save("set.h5"), "--attack-traces", 300, "--epochs", 20, "--out", "model.h5")

    def test_the_two_steps_equal_evaluate(self):
        apart, together = attack(self.data), evaluate(self.data, "--epochs", 20)
        assert apart["attack"]["first_trace"] == 1200, "it leaves out the traces that it was profiled on"
        assert [byte | {"control": None} for byte in together["bytes"]] == apart["bytes"]

    def test_an_unknown_key_is_recovered_and_checked(self):
        found = attack(capture(100, key=OTHER_KEY, seed=1), without=["key"])
        assert (found["key"], found["key_confirmed"], found["leakage_found"]) == (OTHER_KEY, True, True)
        assert ranks(found) == [None] * 16
        assert f"{OTHER_KEY} (confirmed" in run("attack", "model.h5", "attacked.h5").stdout

    def test_a_guess_that_is_wrong_or_cannot_be_checked_says_so(self):
        too_few = attack(capture(3, key=OTHER_KEY, seed=1), without=["key"])
        unchecked = attack(capture(100, key=OTHER_KEY, seed=1), without=["key", "ciphertext"])
        assert (too_few["key_confirmed"], too_few["verdict"]) == (False, "inconclusive")
        assert (unchecked["key"], unchecked["key_confirmed"], unchecked["verdict"]) == (OTHER_KEY, None, "inconclusive")

    def test_the_guess_never_depends_on_the_key_given(self):
        found = attack(capture(100, key=OTHER_KEY, seed=1), "--key", KEY, "--byte", "0,15")
        assert found["key"] == "00" + "?" * 28 + "0f"
        assert min(ranks(found)) > 1

    def test_a_placeholder_key_does_not_hide_a_recovery(self):
        data = capture(300, key=OTHER_KEY, seed=1)
        data.key[:] = 0xFF
        checked, unchecked = attack(data), attack(data, without=["ciphertext"])
        assert (checked["key"], checked["leakage_found"]) == (OTHER_KEY, True)
        assert "another one does; check the key" in unchecked["sentence"]

    def test_nothing_is_measured_on_profiling_traces(self):
        self.data.traces = self.data.traces.astype("f4")
        found = attack(self.data, "--attack-traces", 301)
        assert (found["verdict"], found["traces_to_90"], found["bytes"][0]["traces"]) == ("inconclusive", None, [])


@pytest.mark.parametrize("profiling_key", [None, OTHER_KEY])
def test_a_given_key_is_for_the_group_that_lacks_one(profiling_key):
    with h5py.File("set.h5", "w") as file:
        file.create_group("Profiling_traces").update(capture(1000, key=profiling_key).arrays())
        file.create_group("Attack_traces").update(capture(100, seed=1).arrays("key"))
    assert result("evaluate", "set.h5", "--epochs", 20)["key"] == KEY
    assert ranks(result("evaluate", "set.h5", "--epochs", 20, "--key", KEY)) == [1] * 16


def test_a_last_round_that_the_search_chose_is_not_attacked_on_its_own_traces():
    result("simulate", "aes", "--leak", "last-round", "--traces", 900, "--samples", 130, "--out", "set.ets")
    result("profile", "set.ets", "--byte", 0, "--effort", 0, "--attack-traces", 200, "--out", "model.h5")
    found = result("attack", "model.h5", "set.ets")
    assert (found["leakage"], found["attack"]["first_trace"], found["attack"]["traces"]) == ("last-round-hd", 700, 200)
    assert "also used in profiling" in result("attack", "model.h5", "set.ets", "--attack-traces", 300)["sentence"]


@pytest.mark.parametrize(("without", "options"), [((), ()), (("key",), ()), ((), ("--key", OTHER_KEY))])
def test_attack_does_not_take_a_leak_of_the_text_for_one_of_the_key(without, options):
    def text_bits(plaintext, *_):
        return 8 * np.unpackbits(plaintext, axis=1)

    profiled = capture(6000, text_bits, noise=0.3).save("set.h5")
    result("profile", profiled, "--network", "dense(64) relu", "--epochs", 20, "--out", "model.h5")
    found = attack(capture(2000, text_bits, noise=0.3, seed=1), *options, without=without)
    assert "".join(byte["guess"] for byte in found["bytes"]) == KEY
    assert found["verdict"] == "inconclusive"
    assert "profiled under it" in found["sentence"]


def test_attack_trusts_a_control_that_was_passed_before():
    options = ("--byte", 0, "--network", "dense(8) relu", "--epochs", 20)
    evaluate(capture(2000), *options, "--save-model", "model.h5")
    assert attack(capture(300, seed=1))["leakage_found"]
    result("profile", "set.h5", *options, "--out", "model.h5")
    assert attack(capture(300, seed=1))["bytes"][0]["finding"] == "untestable"
    assert attack(capture(300, seed=1, key=OTHER_KEY))["leakage_found"]
