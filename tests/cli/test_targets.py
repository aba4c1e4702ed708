"""Expressions, tables, masks and decryption."""

from pathlib import Path

import numpy as np
import pytest

from harness import KEY, SBOX, capture, refusal, result, weight

MASKS = np.random.default_rng(5).integers(0, 256, (3000, 16), "u1")
INVERSE = np.argsort(SBOX)
LAST_KEY = np.frombuffer(bytes.fromhex("d014f9a8c9ee2589e13f0cc8b6630ca6"), np.uint8)


def masked_shares(plaintext, _ciphertext, key):
    return weight(np.column_stack([MASKS[:, 15], SBOX[plaintext[:, 2:4] ^ key[:, 2:4]] ^ MASKS[:, [15]]]))


@pytest.fixture
def masked():
    np.savez("set.npz", **capture(3000, masked_shares, noise=0.7).arrays(), masks=MASKS)
    return "set.npz"


def test_each_share_has_its_snr(masked):
    found = result("snr", masked, "--mask", "masks[15]", "--byte", 2)["bytes"]
    assert [(own["leaks"], own["sample"] // 2) for own in found[1:]] == [(True, 0), (True, 1)]
    assert not found[0]["leaks"]
    (written,) = result("snr", masked, "--target", "sbox(plaintext[2] ^ key[2]) ^ masks[15]")["bytes"]
    assert (written["index"], written["snr"]) == (2, found[2]["snr"])


def test_shares_are_profiled_apart_and_combined_without_the_masks(masked):
    options = ("--mask", "masks[15]", "--byte", "2-3", "--effort", 0, "--attack-traces", 500)
    found = result("evaluate", masked, *options, "--save-model", "model.h5")
    assert found["leakage_found"]
    with np.load(masked) as arrays:
        leaks = (arrays["traces"][-500:, :4].reshape(-1, 2, 2).mean(2) - 48) / 4
        mask, value = (np.exp(-((own[:, None] - weight(np.arange(256))) ** 2) / 0.7**2) for own in leaks.T)
        odds = np.einsum("tm,tmz->tz", mask, value[:, np.arange(256)[:, None] ^ np.arange(256)])
        best = np.log2(odds[np.arange(500), SBOX[arrays["plaintext"][-500:, 2] ^ 0x15]] / odds.mean(1)).mean()
        assert found["bytes"][0]["perceived_information"] == pytest.approx(best, rel=0.1)
        np.savez("field.npz", **{name: arrays[name][-500:] for name in ("traces", "plaintext")})
    assert result("attack", "model.h5", "field.npz")["key"][4:8] == KEY[4:8]


def test_a_leaking_mask_and_text_are_no_leak_of_the_key():
    leak = capture(3000, lambda plaintext, *_: weight(np.column_stack([MASKS[:, 15], plaintext[:, 2]])), noise=0.3)
    np.savez("set.npz", **leak.arrays(), masks=MASKS)
    assert not result("evaluate", "set.npz", "--mask", "masks[15]", "--byte", 2)["leakage_found"]


def test_a_table_of_the_users_is_kept_in_the_model():
    table = np.random.default_rng(0).permutation(256)
    data = capture(800, lambda plaintext, _, key: weight(table[plaintext ^ key]))
    rows = ",\n".join(", ".join(f"0x{value:02x}" for value in row) for row in table.reshape(16, 16))
    Path("box.c").write_text(f"// The other box\nstatic const uint8_t box[256] = {{\n{rows}\n}};\n")
    aim = ("--table", "box=box.c", "--target", "hw(box[plaintext[i] ^ key[i]])")
    assert result("cpa", data.save("set.h5"), *aim)["key"] == KEY
    result("profile", "set.h5", *aim, "--effort", 0, "--attack-traces", 100, "--out", "model.h5")
    Path("box.c").unlink()
    assert result("attack", "model.h5", "set.h5")["key"] == KEY


def test_an_expression_gives_what_its_named_model_gives():
    options = (capture(600).save("set.h5"), "--network", "ascad", "--epochs", 3, "--draws", 20)
    (named,) = result("evaluate", *options, "--leakage", "sbox-hw", "--byte", 5)["bytes"]
    (written,) = result("evaluate", *options, "--target", "hw(sbox(plaintext[5] ^ key[5]))")["bytes"]
    for key in "perceived_information", "guessing_entropy":
        assert written[key] == pytest.approx(named[key], 1e-3)


def test_a_device_that_decrypts():
    data = capture(500, lambda _, ciphertext, __: weight(INVERSE[ciphertext ^ LAST_KEY]))
    np.savez("set.npz", traces=data.traces, textin=data.ciphertext, textout=data.plaintext, key=data.key)
    assert "add --decrypt" in refusal("evaluate", "set.npz")
    assert result("cpa", "set.npz", "--decrypt")["key"] == KEY
    assert result("evaluate", "set.npz", "--decrypt", "--effort", 0)["key"] == KEY


@pytest.mark.parametrize(
    ("text", "words", "status"),
    [
        ("sbox(plaintext[2] ^ key[2]", "needs ')' at its end", 2),
        ("sbx(plaintext[2] ^ key[2])", "calls 'sbx'", 2),
        ("plaintext[2] + key[2]", "can be from 0 to 510", 2),
        ("sbox(plaintext[2] - key[2])", "can ask sbox for -255", 2),
        ("key[2] ^ key[3] ^ plaintext[0]", "reads 2 bytes of the key", 2),
        ("masks[15]", "reads 0 bytes of the key", 2),
        ("plaintext[i] ^ key[i] ^ masks[i - 2]", "masks[-2] at byte 0", 2),
        ("(" * 500 + "key[0]" + ")" * 500, "nested too deeply", 2),
        ("plaintext[2] ^ key[2] ^ masks[16]", "masks[0] to masks[15]", 1),
        ("plaintext[2] ^ key[2] ^ mask[1]", "no field of numbers named 'mask'", 1),
    ],
)
def test_expressions_that_cannot_be_attacked(masked, text, words, status):
    assert words in refusal("cpa", masked, "--target", text, status=status)
