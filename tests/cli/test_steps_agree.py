"""Converting, profiling and predicting apart lead to the verdict that `evaluate` gives."""

from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import KEY, SBOX, capture, refusal, result, run, stored, weight

OTHER_KEY = "000102030405060708090a0b0c0d0e0f"
QUICK = ("--byte", 0, "--effort", 0)


def two_groups(profiling, attack):
    with h5py.File("two.h5", "w") as file:
        file.create_group("Profiling_traces").update(profiling)
        file.create_group("Attack_traces").update(attack)
    return "two.h5"


def without_attack_key():
    return two_groups(capture(800).arrays(), capture(200, key=OTHER_KEY, seed=1).arrays("key"))


def last_round_weights(_plaintext, ciphertext, _key):
    last_key = np.frombuffer(bytes.fromhex("d014f9a8c9ee2589e13f0cc8b6630ca6"), np.uint8)  # FIPS 197, A.1
    return weight(np.argsort(SBOX).astype(np.uint8)[ciphertext ^ last_key])


def test_a_key_for_the_attack_group_is_not_profiled_under():
    result("profile", without_attack_key(), "--key", OTHER_KEY, *QUICK, "--out", "model.h5")
    assert result("attack", "model.h5", "two.h5", "--key", OTHER_KEY)["bytes"][0]["rank"] == 1


def test_a_model_profiled_under_a_wrong_key_clears_no_device():
    said = run("profile", capture(800).save("set.h5"), "--key", OTHER_KEY, *QUICK, "--out", "model.h5").stdout
    assert "does not turn the plaintexts" in said
    found = result("attack", "model.h5", capture(300, seed=1).save("other.h5"))
    assert (found["verdict"], "check the key" in found["sentence"]) == ("inconclusive", True)


@pytest.mark.parametrize("out", ["out.ets", "out.trs", "out.npy"])
@pytest.mark.parametrize("key_at", ["convert", "evaluate"])
def test_converting_keeps_each_groups_own_key(out, key_at):
    key = {key_at: ("--key", OTHER_KEY)}
    expected = result("evaluate", without_attack_key(), "--key", OTHER_KEY, *QUICK)
    result("convert", "two.h5", *key.get("convert", ()), "--out", out)
    assert result("evaluate", out, *key.get("evaluate", ()), *QUICK)["bytes"] == expected["bytes"]
    assert expected["leakage_found"]


def test_a_field_that_conversion_adds_overwrites_nothing():
    np.save("out.attack_group.npy", np.arange(9))
    assert "will not be overwritten" in refusal("convert", without_attack_key(), "--out", "out.npy")


def test_bare_samples_are_not_overwritten():
    Path("samples.bin").write_bytes(bytes(range(256)))
    assert "will not be overwritten" in refusal("profile", capture(100).save("set.h5"), "--out", "samples.bin")


@pytest.mark.parametrize("out", ["out.ets", "out.trs", "out.npy"])
def test_an_unnamed_text_may_still_be_the_ciphertext_after_conversion(out):
    data = capture(900, last_round_weights)
    header = b"\x41\x04" + (900).to_bytes(4, "little") + b"\x42\x04\x20\0\0\0\x43\x01\x02\x44\x02\x10\0\x5f\0"
    Path("lone.trs").write_bytes(header + np.hstack([data.ciphertext, data.traces.view("u1")]).tobytes())
    result("convert", "lone.trs", "--max-traces", 800, "--out", out)
    found = result("evaluate", out, "--key", KEY, *QUICK)
    assert (found["leakage"], found["leakage_found"]) == ("last-round-hw", True)


def test_points_of_interest_follow_a_less_usual_model():
    data = capture(1500, last_round_weights)
    data.traces = np.hstack([np.random.default_rng(0).integers(0, 99, (1500, 500), np.int16), data.traces])
    assert result("evaluate", data.save("set.h5"), "--transform", "poi(4)", *QUICK)["leakage_found"]


@pytest.mark.parametrize("values", [1, 16])
def test_a_mask_that_is_far_from_uniform_is_named(values):
    np.savez("set.npz", **capture(600).arrays(), masks=np.arange(600, dtype=np.uint8)[:, None] % values)
    assert f"takes {values} value" in refusal("evaluate", "set.npz", "--mask", "masks[0]", *QUICK)


def test_probabilities_of_both_groups_lose_the_same_traces_as_the_model():
    attacked = capture(600, key=OTHER_KEY, seed=1)
    for array in vars(attacked).values():
        array[::2] = array[0]
    attacked.traces[7] = 0
    result("profile", two_groups(capture(800).arrays(), attacked.arrays()), *QUICK, "--out", "model.h5")
    assert "sbox-hw" in run("model", "predict", "model.h5", "two.h5", "--out", "p.npy").stdout
    own, given = result("attack", "model.h5", "two.h5"), result("attack", "p.npy", "two.h5", "--byte", 0)
    assert own["attack"]["traces"] == given["attack"]["traces"] == 299
    assert own["bytes"][0]["rank"] == given["bytes"][0]["rank"] == 1


def test_every_command_gives_the_key_to_the_group_that_has_none():
    two_groups(capture(800).arrays("key"), capture(200, key=OTHER_KEY, seed=1).arrays())
    result("profile", "two.h5", "--key", KEY, *QUICK, "--out", "model.h5")
    assert result("attack", "model.h5", "two.h5", "--key", KEY)["bytes"][0]["rank"] == 1
    assert result("snr", "two.h5", "--key", KEY)["leakage_found"]
    assert "does not turn" not in run("info", without_attack_key(), "--key", OTHER_KEY).stdout


def test_a_decrypting_device_is_found_in_a_converted_file_and_in_a_folder():
    data = capture(1200, last_round_weights)
    arrays = {"traces": data.traces, "textin": data.ciphertext, "textout": data.plaintext, "key": data.key}
    attacked = {name: array[900:] for name, array in arrays.items() if name != "textout"}
    result("convert", two_groups({name: array[:900] for name, array in arrays.items()}, attacked), "--out", "two.ets")
    Path("folder").mkdir()
    for name, array in arrays.items():
        np.save(f"folder/{name}.npy", array)
    for source in "two.ets", "folder":
        assert result("evaluate", source, "--decrypt", *QUICK)["leakage_found"], source


@pytest.mark.parametrize(("prefix", "name"), [("", "last_round_key"), ("", "sbox_key"), ("masked_", "masked_key")])
def test_a_folder_takes_no_inner_value_for_the_key(prefix, name):
    data = capture(50)
    for own, array in (f"{prefix}traces", data.traces), (f"{prefix}plaintext", data.plaintext), (name, data.key):
        np.save(f"{own}.npy", array)
    assert ("key" in stored(".")) == bool(prefix)


def test_a_folder_keeps_a_field_of_one_group_for_that_group():
    Path("folder").mkdir()
    result("convert", without_attack_key(), "--out", "folder/traces.npy")
    assert result("evaluate", "folder", *QUICK)["bytes"][0]["rank"] is None
    Path("twice").mkdir()
    for name in "1.h5", "2.h5":
        Path("twice", name).write_bytes(Path("two.h5").read_bytes())
    assert bytes(stored("twice")["profiling_only_key"][1000]).hex() == KEY


def test_points_that_a_conversion_chose_make_no_leak_of_noise():
    data = capture(1500)
    data.traces = np.random.default_rng(0).integers(0, 99, (1500, 6000), np.int16)
    result("convert", data.save("noise.h5"), "--transform", "poi(20)", "--byte", 0, "--out", "few.ets")
    assert not result("evaluate", "few.ets", *QUICK)["leakage_found"]
    assert "also used in profiling" in result("evaluate", "few.ets", "--fold", 4, *QUICK)["sentence"]
    tested = result("snr", "few.ets", "--byte", 0)
    assert (tested["traces"], tested["leakage_found"]) == (750, False)
