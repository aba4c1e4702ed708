"""SNR, the t-test and CPA, against float64 NumPy and SCALib."""

import csv

import h5py
import numpy as np
import pytest
from scalib.attacks import Cpa
from scalib.metrics import SNR, Ttest

from harness import KEY, SBOX, Page, capture, refusal, result, sbox_weights, weight

KEY_BYTES = np.frombuffer(bytes.fromhex(KEY), np.uint8)
DATA = capture(9000, noise=6)
TRACES = np.pad(DATA.traces, ((0, 0), (0, 5)), constant_values=7)
INVERSE = np.argsort(SBOX)
FORMS = [
    ("i1", 1, -64),
    ("u1", 2, 0),
    (">i2", 500, -32000),
    ("u2", 1, 65_400),
    ("f4", 1e-9, 0),
    ("f8", 1, 1e9),
    ("i4", 9, -2e9),
]


def save(traces=TRACES, **more):
    np.savez("set.npz", **DATA.arrays() | {"traces": traces} | more)
    return "set.npz"


def in_form(traces, dtype, gain, offset):
    return (traces.astype(float) * gain + offset).astype(dtype)


def snr_of(traces, labels):
    centred = traces - traces.mean(0)
    between = sum(centred[labels == c].sum(0) ** 2 / (labels == c).sum() for c in np.unique(labels))
    return between / np.maximum((centred**2).sum(0) - between, 1e-300) * (np.ptp(traces, axis=0) > 0)


def correlations_of(traces, predictions):
    x, h = traces - traces.mean(0), predictions - predictions.mean(0)
    return h.T @ x / np.sqrt(np.outer((h**2).sum(0), (x**2).sum(0)) + 1e-300) * (np.ptp(traces, axis=0) > 0)


def t_of(traces, second, order):
    def compared(group):
        centred = group - group.mean(0)
        return [group, centred**2, (centred / centred.std(0)) ** 3][order - 1]

    one, other = compared(traces[~second]), compared(traces[second])
    return (one.mean(0) - other.mean(0)) / np.sqrt(one.var(0) / len(one) + other.var(0) / len(other))


@pytest.mark.parametrize("form", FORMS)
def test_snr_and_cpa_in_any_type_unit_and_offset(form):
    traces = in_form(TRACES, *form)
    exact = traces.astype(float) - traces[0].astype(float)
    values = SBOX[DATA.plaintext ^ KEY_BYTES]
    for leakage, labels in ("sbox-id", values), ("sbox-hw", weight(values)), ("sbox-bit3", values >> 3 & 1):
        found = result("snr", save(traces), "--leakage", leakage)["bytes"]
        assert np.allclose([byte["snr"] for byte in found], [snr_of(exact, own) for own in labels.T], 1e-4, 1e-9)
    found = result("cpa", "set.npz")
    assert (found["key"], found["key_confirmed"]) == (KEY, True)
    for byte in found["bytes"][::5]:
        expected = correlations_of(exact, weight(SBOX[DATA.plaintext[:, byte["index"], None] ^ np.arange(256)]))
        assert np.allclose(byte["peaks"], abs(expected).max(1), 0, 1e-5)
        assert byte["correlation"] == pytest.approx(expected[KEY_BYTES[byte["index"]], byte["sample"]], abs=1e-5)


@pytest.mark.parametrize("form", FORMS)
def test_t_in_any_type_unit_and_offset(form):
    second = DATA.plaintext[:, 0] > 100
    traces = in_form(DATA.traces[:, :29], *form)
    np.save("groups.npy", second)
    found = result("ttest", save(traces), "--labels", "groups.npy")["orders"]
    exact = traces.astype(float) - traces[0].astype(float)
    assert np.allclose([order["t"] for order in found], [t_of(exact, second, order) for order in (1, 2, 3)], 1e-5, 1e-4)


def test_scalib_agrees():
    snr, ttest, cpa = SNR(256), Ttest(3), Cpa(256, Cpa.Xor)
    texts = DATA.plaintext.astype("u2")
    snr.fit_u(DATA.traces, texts)
    ttest.fit_u(DATA.traces, texts[:, 0] & 1)
    cpa.fit_u(DATA.traces, texts)
    file = save(DATA.traces)
    assert np.allclose(
        [byte["snr"] for byte in result("snr", file, "--target", "plaintext[i]")["bytes"]], snr.get_snr()
    )
    found = result("ttest", file, "--target", "plaintext[0] & 1")["orders"]
    assert np.allclose([order["t"] for order in found], ttest.get_ttest(), 1e-4, 1e-4)
    # SCALib takes the model's variance over all values, and not over those that occurred.
    theirs = cpa.get_correlation(np.tile(weight(SBOX)[:, None].astype(float), (16, 1, 32)))
    assert np.allclose([byte["peaks"] for byte in result("cpa", file)["bytes"]], abs(theirs).max(2), 0.03, 2e-3)


TEXT, OTHER, GUESSES = DATA.plaintext[:, 2, None], DATA.plaintext[:, 9, None], np.arange(256)
CIPHER = DATA.ciphertext


@pytest.mark.parametrize(
    ("aim", "predictions"),
    [
        (("--leakage", "sbox-hd", "--byte", 2), weight(SBOX[TEXT ^ GUESSES] ^ TEXT ^ GUESSES)),
        (("--leakage", "last-round-hd", "--byte", 1), weight(INVERSE[CIPHER[:, [1]] ^ GUESSES] ^ CIPHER[:, [5]])),
        (("--leakage", "last-round-hd", "--byte", 4), weight(INVERSE[CIPHER[:, [4]] ^ GUESSES] ^ CIPHER[:, [4]])),
        (("--target", "sbox(key[2] ^ pt[2]) ^ pt[9]"), SBOX[TEXT ^ GUESSES] ^ OTHER),
        (("--target", "hw(sbox(pt[2] ^ key[2]) + pt[9])"), weight(SBOX[TEXT ^ GUESSES] + OTHER.astype(int))),
        (("--target", "hw((pt[2] + key[2]) % 256)"), weight((TEXT + GUESSES) % 256)),
    ],
)
def test_cpa_of_any_target_at_every_count(aim, predictions):
    (byte,) = result("cpa", save(), *aim, "--points", 4, "--out", "ranks.csv")["bytes"]
    assert np.allclose(byte["peaks"], abs(correlations_of(TRACES, predictions)).max(1), 0, 1e-5)
    if "last" not in aim[1]:
        with open("ranks.csv") as file:
            for row in list(csv.DictReader(file))[1:]:
                peaks = abs(correlations_of(TRACES[: int(row["traces"])], predictions[: int(row["traces"])])).max(1)
                assert float(row["correlation"]) == pytest.approx(peaks[KEY_BYTES[2]], abs=1e-5)
                assert float(row["rank"]) == pytest.approx(1 + (peaks > peaks[KEY_BYTES[2]]).sum(), abs=1)


def test_bands_and_threads_change_nothing():
    file = save(np.asfortranarray(np.tile(TRACES, 30)))
    for command, key in (("snr", "--leakage", "sbox-id"), "bytes"), (("cpa",), "bytes"):
        assert result(*command, file, "--memory", 2)[key] == result(*command, file, "--threads", 1)[key]
    aim = ("ttest", file, "--target", "pt[3] & 1")
    few, many = (result(*aim, *more)["orders"][2]["t"] for more in (("--memory", 1), ("--threads", 1)))
    assert np.allclose(few, many, 0, 1e-4)


def test_cpa_finds_the_round_and_needs_no_key():
    def last_round(_plaintext, ciphertext, _key):
        round_key = np.frombuffer(bytes.fromhex("d014f9a8c9ee2589e13f0cc8b6630ca6"), np.uint8)
        return weight(INVERSE[ciphertext ^ round_key] ^ ciphertext[:, np.arange(16) * 5 % 16])

    found = result("cpa", capture(500, last_round).save("set.h5", "key"))
    assert (found["leakage"], found["key"], found["key_confirmed"]) == ("last-round-hd", KEY, True)
    assert {byte["rank"] for byte in found["bytes"]} == {None}
    assert result("snr", capture(500, last_round).save("known.h5"))["bytes"][0]["target"] == "last-round-hd"


def test_cpa_of_varying_keys_and_of_ties():
    assert {byte["rank"] for byte in result("cpa", capture(300, key=None).save("set.h5"))["bytes"]} == {1}
    assert {byte["rank"] for byte in result("cpa", save(np.ones((9000, 3))))["bytes"]} == {128.5}


def test_second_order_cpa_joins_two_shares():
    random = np.random.default_rng(0)
    masks = random.integers(0, 256, 9000, "u1")
    traces = random.normal(50, 1, (9000, 40))
    traces[:, 11] += weight(masks)
    traces[:, 33] += weight(SBOX[TEXT[:, 0] ^ KEY_BYTES[2]] ^ masks)
    assert not result("cpa", save(traces), "--byte", 2)["bytes"][0]["significant"]
    for more in (), ("--window", "5:35"), ("--transform", "products(10:14,30:40)"):
        (byte,) = result("cpa", "set.npz", "--byte", 2, "--order", 2, *more)["bytes"]
        assert (byte["rank"], byte["samples"]) == (1, [11, 33])
        product = np.prod(traces[:, [11, 33]] - traces[:, [11, 33]].mean(0), 1)
        expected = np.corrcoef(product, sbox_weights(DATA.plaintext, None, DATA.key)[:, 2])[0, 1]
        assert byte["correlation"] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_the_fixed_plaintext_is_found_and_so_is_the_order(order):
    random = np.random.default_rng(order)
    fixed = random.random(9000) < 0.5
    shares = random.integers(0, 2, (order, 9000))
    shares[0] ^= np.bitwise_xor.reduce(shares) * fixed
    traces = random.normal(0, 0.3, (9000, 50))
    traces[:, 20] += shares.sum(0)
    found = result("ttest", save(traces, plaintext=np.where(fixed[:, None], KEY_BYTES, DATA.plaintext)))
    assert [group["traces"] for group in found["groups"]] == [fixed.sum(), (~fixed).sum()]
    assert [own["leaks"] for own in found["orders"][:order]] == [False] * (order - 1) + [True]
    assert found["orders"][order - 1]["sample"] == 20
    np.save("fixed.npy", traces[fixed])
    np.save("random.npy", traces[~fixed])
    assert np.allclose(result("ttest", "fixed.npy", "random.npy")["orders"][2]["t"], found["orders"][2]["t"], 0, 1e-4)


@pytest.mark.parametrize("in_first", [1000, 40])
def test_long_traces_of_noise_do_not_leak(in_first):
    traces = np.random.default_rng(1).integers(-9, 10, (2000, 3, 20_000), "i1").sum(1, "i1")
    np.savez("set.npz", traces=traces, label=np.arange(2000) < in_first)
    found = result("ttest", "set.npz")
    assert found["threshold"] > 5
    assert not found["leakage_found"]
    assert not result("snr", "set.npz")["leakage_found"]


@pytest.mark.parametrize("levels", [(0.5, 0.5), (0.988, 0.012)])
def test_noise_of_two_levels_does_not_leak(levels):
    file = save(np.random.default_rng(0).choice(2, (9000, 200), p=levels))
    assert not result("snr", file, "--max-traces", 1000)["leakage_found"]
    assert not result("ttest", file, "--target", "pt[0] & 1")["leakage_found"]


def test_groups_with_keys_of_their_own_are_not_mixed():
    with h5py.File("set.h5", "w") as file:
        file.create_group("Profiling_traces").update(capture(300, key="00" * 16).arrays())
        file.create_group("Attack_traces").update(capture(300).arrays("key"))
    assert result("cpa", "set.h5")["key"] == "00" * 16
    assert result("cpa", "set.h5", "--key", KEY)["key"] == KEY


def test_sums_of_a_large_class_of_large_samples_do_not_overflow():
    random = np.random.default_rng(0)
    labels = random.random(150_000) < 0.02
    traces = (65_535 - random.integers(0, 9, (len(labels), 35)) - labels[:, None]).astype("u2")
    np.save("traces.npy", traces)
    np.save("labels.npy", labels.astype("u1"))
    means = np.where(labels[:, None], traces[labels].mean(0), traces[~labels].mean(0))
    found = result("snr", "traces.npy", "--labels", "labels.npy")["bytes"][0]["snr"]
    assert found == pytest.approx(means.var(0) / (traces - means).var(0), rel=1e-4)


def test_groups_that_cannot_be_told():
    assert "no fixed plaintext" in refusal("ttest", save())
    assert "0 or 1" in refusal("ttest", "set.npz", "--leakage", "sbox-hw", status=2)


@pytest.mark.parametrize("command", [("snr",), ("cpa",), ("ttest", "--target", "pt[0] & 1"), ("info",)])
def test_pages_keep_a_name_as_text(command):
    name = DATA.save("<img src=x onerror=alert(1)>.h5")
    sentence = result(command[0], name, *command[1:], "--out", "page.html")["sentence"]
    page = Page("page.html")
    assert page.texts("h1") == [sentence]
    assert not page.texts("img")
