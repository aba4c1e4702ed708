"""Text and side files, as people save them, give the same numbers as clean ones or a message with the cause."""

from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from harness import KEY, capture, refusal, stored

DATA = capture(40)
VOLTS = np.round(DATA.traces / 128 - 0.4, 5)
HEX = [bytes(row).hex() for row in DATA.plaintext]


def table(rows, separator=",", form="{}"):
    return [separator.join(form.format(value) for value in row) for row in rows]


def write(name, lines, end="\n", start=""):
    Path(name).write_text(start + end.join(lines) + end, newline="")
    return name


PLAIN = table(VOLTS)
WIDTH = VOLTS.shape[1]
TABLES = {
    "semicolons and decimal commas": [line.replace(".", ",") for line in table(VOLTS, ";")],
    "spaces and decimal commas": [line.replace(".", ",") for line in table(VOLTS, " ")],
    "quoted decimal commas": [line.replace(".", ",") for line in table(VOLTS, ",", '"{}"')],
    "tabs": table(VOLTS, "\t"),
    "aligned": table(VOLTS, "", "{:12.5f}"),
    "savetxt": table(VOLTS, " ", "{:.18e}"),
    "padded, with a last comma": [line + "," for line in table(VOLTS, ", ", "{:+}")],
    "python lists": [str(row.tolist()) for row in VOLTS],
    "titles": ["sep=,", "Scope 4104, rate 2.5e9", "", ",".join(f"s{i}" for i in range(WIDTH)), *PLAIN],
    "blank lines and comments": ["# run 7", *PLAIN[:9], "", ",,,", "# paused", *PLAIN[9:], " "],
    "pandas": [",".join(["", *map(str, range(WIDTH))]), *(f"{i},{line}" for i, line in enumerate(PLAIN))],
    "pandas without an index": [",".join(map(str, range(WIDTH))), *PLAIN],
    "pandas, shuffled": [
        ",".join(["", *map(str, range(WIDTH))]),
        *(f"{i * 7 % 40},{line}" for i, line in enumerate(PLAIN)),
    ],
    "pandas, shuffled, with chosen columns": [
        ",".join(["", *(str(i * 37 % 101) for i in range(WIDTH))]),
        *(f"{i * 7 % 40},{line}" for i, line in enumerate(PLAIN)),
    ],
    "pandas, appended": [(heading := ",".join(map(str, range(100, 100 + WIDTH)))), *PLAIN[:9], heading, *PLAIN[9:]],
    "with a group and a key byte": [
        "is_fixed,key," + ",".join(f"s{i}" for i in range(WIDTH)),
        *(f"1,143,{line}" for line in PLAIN),
    ],
    "a comment under the heading": [",".join(map(str, range(WIDTH))), "# run 2", *PLAIN],
    "named rows": [f"trace {i},{line}" for i, line in enumerate(PLAIN)],
    "columns beside a time": ["Time," + ",".join(f"C{i}" for i in range(40))]
    + [f"{i * 4e-10:.3e},{line}" for i, line in enumerate(table(VOLTS.T))],
}


@pytest.mark.parametrize("lines", TABLES.values(), ids=TABLES)
def test_tables(lines):
    assert np.array_equal(stored(write("set.csv", lines))["traces"], VOLTS)


@pytest.mark.parametrize(("end", "start"), [("\r\n", "\ufeff"), ("\r", ""), ("\r\r\n", "")])
def test_line_ends_also_where_a_read_ends(end, start):
    long = np.random.default_rng(0).integers(-(2**15), 2**15, (9000, 3))
    traces = stored(write("set.txt", table(long), end, start))["traces"]
    assert (traces.dtype, traces.tolist()) == ("int16", long.tolist())


def test_texts_in_the_same_table_are_not_samples():
    headings = ["plaintext", *(f"ct{i}" for i in range(16)), "label", *(f"s{i}" for i in range(WIDTH))]
    rows = zip(HEX, table(DATA.ciphertext), np.arange(40) % 2, PLAIN, strict=True)
    found = stored(write("set.csv", [",".join(headings), *table(rows)]))
    assert np.array_equal(found["traces"], VOLTS)
    assert np.array_equal(found["plaintext"], DATA.plaintext)
    assert np.array_equal(found["ciphertext"], DATA.ciphertext)
    assert found["label"].ravel().tolist() == [0, 1] * 20


@pytest.mark.parametrize("threads", [1, 3])
def test_a_long_table_keeps_its_order_and_names_its_first_bad_line(threads):
    data = capture(9000)
    values = data.traces.astype(float)
    values[-1, -1] = 0.5
    lines = table(zip((bytes(row).hex() for row in data.plaintext), table(values), strict=True))
    found = stored(write("set.csv", lines), "--threads", threads)
    assert np.array_equal(found["traces"], values)
    assert np.array_equal(found["plaintext"], data.plaintext)
    for number in 7160, *range(7170, 9000):
        lines[number] += "V"
    assert "line 7161, column 33" in refusal("info", write("set.csv", lines), "--threads", threads)


@pytest.mark.parametrize("values", [VOLTS, DATA.traces])
def test_a_missing_first_sample_is_not_taken_for_a_heading(values):
    lines = table(values)
    lines[0] = lines[0][lines[0].index(",") :]
    assert "line 1, column 1" in refusal("info", write("set.csv", lines))


ONE_TRACE = {
    "a column": lambda trace: map(str, trace),
    "decimal commas": lambda trace: (str(value).replace(".", ",") for value in trace),
    "LeCroy": lambda trace: ["LECROY,1,Waveform", f"Segments,1,SegmentSize,{WIDTH}", "Ampl", *map(str, trace)],
    "with times": lambda trace: ["Time;Channel A", "(us);(V)", *(f"{i / 8};{v}" for i, v in enumerate(trace))],
    "Rigol": lambda trace: [
        "X,CH1,Start,Increment,",
        "Sequence,Volt,-6e-6,1e-8",
        *(f"{i},{v}," for i, v in enumerate(trace)),
    ],
    "time last": lambda trace: ["volt,time", *(f"{v},{i / 8}" for i, v in enumerate(trace))],
    "Tektronix": lambda trace: [f"{'Record Length,32,' if i == 0 else ',,'},{i / 8},{v}," for i, v in enumerate(trace)],
}


@pytest.mark.parametrize("lines_of", ONE_TRACE.values(), ids=ONE_TRACE)
def test_a_file_for_each_trace(lines_of):
    for number, trace in enumerate(VOLTS[:12]):
        write(f"wave {number}.csv", lines_of(trace))
    assert np.array_equal(stored("wave *.csv")["traces"], VOLTS[:12])


def test_channels_must_be_chosen():
    for number, trace in enumerate(VOLTS[:4]):
        write(f"{number}.csv", ["Time,Power,Trigger", *(f"{i / 8},{v},{i % 2}" for i, v in enumerate(trace))])
    assert "several channels" in refusal("info", ".")
    assert np.array_equal(stored("*.csv", "--array", "power")["traces"], VOLTS[:4])


def test_columns_are_told_by_the_number_of_plaintexts():
    found = stored(write("set.csv", table(VOLTS.T)), "--plaintexts", write("texts.txt", HEX))
    assert np.array_equal(found["traces"], VOLTS)
    assert np.array_equal(stored("set.csv", "--transpose")["traces"], VOLTS)


def test_unequal_lines_are_named_or_made_equal():
    write("set.csv", ["1,2,3,9", "4,5,6,9", "7,8", "3,1,2,9,5"])
    assert "line 3 ('7,8') has 2 values, and others have 4" in refusal("info", "set.csv")
    assert stored("set.csv", "--samples", 3)["traces"].tolist() == [[1, 2, 3], [4, 5, 6], [7, 8, 8], [3, 1, 2]]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ([PLAIN[0].replace("0", "O", 1), *PLAIN[1:]], "line 1, column 1"),
        ([*PLAIN[:5], PLAIN[5].replace(",", ",,", 1), *PLAIN[6:]], "line 6"),
        ([*PLAIN, "End of data"], "line 41"),
        ([*PLAIN[:5], "#N/A" + PLAIN[5][PLAIN[5].index(",") :], *PLAIN[6:]], "line 6, column 1"),
        (["NA,2,9,4", "1,7,3,8", "5,2,6,1"], "line 1, column 1"),
        (["0.5", '""', "0.25"], "line 2"),
        (["0", *map(str, VOLTS[0])], "pandas's heading"),
        (["12,5", "11,25", "13,5"], "decimal comma, or two"),
        (["512;1,536;256", "768;2,048;128"], "thousands or decimals"),
        (HEX, "without a table of samples"),
    ],
)
def test_what_is_damaged_or_ambiguous(lines, words):
    assert words in refusal("info", write("set.csv", lines))


TEXTS = {
    "upper case": [line.upper() for line in HEX],
    "spaced": table(DATA.plaintext, " ", "{:02X}"),
    "colons": table(DATA.plaintext, ":", "{:02x}"),
    "dashes": table(DATA.plaintext, "-", "{:02X}"),
    "C": ["{" + line + "}," for line in table(DATA.plaintext, ", ", "0x{:x}")],
    "python's hex": [hex(int(line, 16)) for line in HEX],
    "decimal": table(DATA.plaintext),
    "signed": table(DATA.plaintext.view("i1"), ";"),
    "savetxt": table(DATA.plaintext, " ", "{:.18e}"),
    "titles": ["Campaign of 2024-01-05", "", "plaintext", *HEX, ""],
    "pandas": [",".join(["", *map(str, range(16))]), *(f"{i},{line}" for i, line in enumerate(table(DATA.plaintext)))],
    "pandas without an index": [",".join(map(str, range(16))), *table(DATA.plaintext)],
    "a log": [f"Plaintext {i}: {line}" for i, line in enumerate(HEX)],
    "settings": [f"pt={line}" for line in HEX],
    "printed by ChipWhisperer": [f"CWbytearray(b'{line}')" for line in table(DATA.plaintext, " ", "{:02x}")],
    "a table": ["n;Key;Plain text", *(f"{i};{KEY};{line}" for i, line in enumerate(HEX))],
    "columns": table(DATA.plaintext.T),
}


@pytest.mark.parametrize("lines", TEXTS.values(), ids=TEXTS)
def test_plaintexts_as_text(lines):
    np.save("set.npy", DATA.traces)
    found = stored("set.npy", "--plaintexts", write("texts.txt", lines, "\r\n", "\ufeff"))
    assert np.array_equal(found["plaintext"], DATA.plaintext)


def test_plaintexts_and_keys_in_other_formats():
    np.save("set.npy", DATA.traces)
    np.save("hex.npy", HEX)
    savemat("texts.mat", {"P": DATA.plaintext.T.astype(float)})
    DATA.plaintext.tofile("texts.bin")
    for name in "hex.npy", "texts.mat", "texts.bin", DATA.save("other.h5"):
        assert np.array_equal(stored("set.npy", "--plaintexts", name)["plaintext"], DATA.plaintext)
    for lines in [KEY], [KEY.upper()] * 40, [str(byte) for byte in bytes.fromhex(KEY)]:
        assert np.array_equal(stored("set.npy", "--keys", write("key.txt", lines))["key"], DATA.key)


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["g" + HEX[0][1:], *HEX[1:]], "line 1 has"),
        ([*HEX[:7], HEX[7][:-1], *HEX[8:]], "line 8 has 31 hex digits"),
        ([*HEX[:7], HEX[7][:-2], *HEX[8:]], "line 8 has 15 bytes"),
        ([*HEX[:7], "1.23457E+31", *HEX[8:]], "line 8 has '1.23457E+31'"),
        (table(10 + DATA.plaintext % 90, " "), "hex or decimal"),
        ([f"{line},{line}" for line in HEX], "2 columns that could be"),
        (HEX + HEX, "80 plaintexts for 40 traces"),
        ([",".join(map(str, range(16))), *table(DATA.plaintext[1:])], "39 plaintexts for 40 traces"),
        ([f"{i * 7 % 40},{line}" for i, line in enumerate(HEX)], "out of order at line 7"),
        (["ciphertext", *HEX], "is headed 'ciphertext'"),
    ],
)
def test_plaintexts_that_cannot_be_trusted(lines, words):
    np.save("set.npy", DATA.traces)
    assert words in refusal("info", "set.npy", "--plaintexts", write("texts.txt", lines))
