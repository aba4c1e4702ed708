"""Lint, synthesis and the register map."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from harness import ROOT

TOOLS = ROOT / ".env" / "hardware"
RTL = ROOT / "hardware" / "rtl"
SOURCES = sorted(map(str, RTL.glob("*.v")))
# Xilinx's cells, without delays.
CELLS = """
module LUT1 #(parameter [1:0] INIT = 0) (output O, input I0); assign O = INIT[I0]; endmodule
module LUT6 #(parameter [63:0] INIT = 0) (output O, input I0, I1, I2, I3, I4, I5);
  assign O = INIT[{I5, I4, I3, I2, I1, I0}];
endmodule
module CARRY4 (output [3:0] CO, O, input CI, CYINIT, input [3:0] DI, S);
  assign CO = {4{CI | CYINIT}} & S | DI;
  assign O = S;
endmodule
"""


def synthesise(settings=""):
    script = f"read_verilog -I{RTL} {' '.join(SOURCES)}; {settings} synth_xilinx -top sidelight_tdc; "
    script += "flatten; write_json out.json"
    subprocess.run([TOOLS / "bin" / "yosys", "-q", "-p", script], check=True)
    return json.loads(Path("out.json").read_text())["modules"]["sidelight_tdc"]["cells"]


def resources(cells):
    kinds = Counter(cell["type"] for cell in cells.values())

    def count(*starts):
        return sum(number for kind, number in kinds.items() if kind.startswith(starts))

    # An inverter is a LUT, and LUT RAM takes the four of its slice.
    luts = count("LUT", "INV", "SRL") + 4 * (count("RAM") - count("RAMB"))
    return {"luts": luts, "flip-flops": count("FD", "LD"), "block RAMs": count("RAMB"), "DSPs": count("DSP")}


def test_the_bank_is_smaller_than_the_papers_and_keeps_its_delay_lines():
    cells = synthesise()
    used = resources(cells)
    assert used["luts"] < 1051
    assert used["flip-flops"] <= 1505 / 2
    assert used["block RAMs"] == used["DSPs"] == 0
    assert sum("_line." in name and cell["type"].startswith("LUT") for name, cell in cells.items()) == 8 * 32
    assert sum(".chain[" in name and cell["type"] == "CARRY4" for name, cell in cells.items()) == 8 * 8


def test_the_buffer_is_block_ram():
    used = resources(synthesise("chparam -set BUFFER_BITS 15 sidelight_tdc;"))
    assert 0 < used["block RAMs"] <= 32
    assert used["flip-flops"] < 800


@pytest.mark.parametrize(
    "parameters",
    [{}, {"BUFFER_BITS": 15}, {"SENSORS": 2, "TAPS": 8}, {"SENSORS": 5, "TAPS": 100}, {"SENSORS": 32, "TAPS": 252}],
)
def test_lint_is_clean(parameters):
    Path("cells.v").write_text("/* verilator lint_off DECLFILENAME */" + CELLS)
    options = [f"-G{name}={value}" for name, value in parameters.items()]
    lint = [TOOLS / "bin" / "verilator", "--lint-only", "-Wall", "--top-module", "sidelight_tdc", f"-I{RTL}"]
    done = subprocess.run([*lint, *options, *SOURCES, "-v", "cells.v"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_all_copies_of_the_register_map_come_from_its_source():
    done = subprocess.run(
        [sys.executable, ROOT / "hardware" / "registers.py", "--check"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
