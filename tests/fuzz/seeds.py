"""Writes a sound input for each parser, from which libFuzzer starts."""

import io
import struct
import sys
import zipfile
from pathlib import Path

import numpy as np

TRACES = np.arange(60, dtype=">i2").reshape(3, 20) ** 3 % 97
HEX = b"00112233445566778899aabbccddeeff"


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def lecroy():
    head = bytearray(b"WAVEDESC".ljust(16, b"\0") + b"LECROY_2_3".ljust(330, b"\0"))
    for place, form, value in (
        (32, "h", 1),
        (36, "i", 346),
        (60, "i", 120),
        (116, "i", 60),
        (144, "i", 3),
        (156, "f", 1),
    ):
        struct.pack_into(">" + form, head, place, value)
    return bytes(head) + bytes(120)


TRS = b"\x41\1\2\x42\1\2\x43\1\x14\x44\1\x11\x45\1\1\x4f\1\2\x47\x17" + b'{"sidelight_format":""}'
TRS_FIELDS = b"\x77\x18\2\0\5\0INPUT\1\x10\0\0\0\3\0tag\x20\1\0\x10\0\x5f\0" + bytes(range(52))
PROJECT = {"a.cwp": "tracefile0 = d\\c.cfg\n", "d/c.cfg": "numTraces = 2\nprefix = p\n", "d/ptraces.npy": npy(TRACES)}
SEEDS = [
    *(b"t" + own for own in (npy(TRACES), npy(np.asfortranarray(TRACES / 3)), lecroy(), zipped(PROJECT))),
    *(b"t" + own for own in (TRS + TRS_FIELDS, TRS[:18] + TRS_FIELDS, TRS[:15] + b"\x5f\0" + bytes(52))),
    b"t" + zipped({"traces.npy": npy(TRACES), "pt.npy": npy([HEX.decode()] * 3), "label.npy": npy([1, 0, 1])}),
    b"tSegments,2,SegmentSize,2\r\nTime;Ampl\r\n0;1,5\r\n1;-2\r\n2;inf\r\n3;4e1\r\n",
    b"l,0,1,2\n0,7,8,9\n# note\n1,3,2\n",
    b"tplaintext,label,a,b\n" + (HEX + b',x,1,"2,5"\n') * 3,
    b"t0,5\n0,25\n1\n",
    b"sn;key;pt\n1;" + HEX + b";0x" + HEX + b"\n",
    b"s" + b"1, 22, -3, 4.0e0, " * 4 + b"\n",
    b"s" + npy([HEX]),
    b"bint t[] = {0x1, 0xff}; // end\n",
    b"fhd(sbox(pt[i] ^ key[shift_rows(i)]), t[x % 3] << 1) + bit(~m[2], 3) * 9 // 2 - 0x0 | 1 & xtime(y) >> 2",
    b"xwindow(1:9,20:30) bandpass(0.1,0.2) align(1:5,3), pca(4) abs",
]

if __name__ == "__main__":
    for number, seed in enumerate(SEEDS):
        (Path(sys.argv[1]) / f"seed-{number}").write_bytes(seed)
