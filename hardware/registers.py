"""Writes the Verilog, the C++ and the docs' tables from registers.toml. With --check, fails if any is out of date."""

import re
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MAP = tomllib.loads((ROOT / "hardware" / "registers.toml").read_text())
NOTICE = "// Written by hardware/registers.py from registers.toml."


def verilog() -> str:
    lines = [NOTICE, f"`define SL_IDENTITY 32'h{MAP['identity']:08X}", f"`define SL_VERSION 8'd{MAP['version']}"]
    lines += [f"`define SL_MODE_{mode.upper()} 2'd{number}" for number, mode in enumerate(MAP["modes"])]
    for entry in MAP["register"] + MAP["word"]:
        name = f"SL_{entry['name'].upper()}"
        if "offset" in entry:
            lines.append(f"`define {name}_AT 6'd{entry['offset'] // 4}")
        lines += [
            f"`define {name}_{field.upper()} {low + width - 1}:{low}"
            for field, (low, width, _) in entry["fields"].items()
        ]
    return "\n".join(lines) + "\n"


def cpp() -> str:
    lines = [
        NOTICE,
        "#pragma once",
        "",
        '#include "sidelight/sensor/bit_field.hpp"',
        "",
        "namespace sidelight::sensor {",
        "",
    ]
    lines.append(f"enum class Mode {{ {', '.join(MAP['modes'])} }};")
    lines += [
        "",
        "namespace map {",
        "",
        f"inline constexpr std::uint32_t identity = 0x{MAP['identity']:08X};",
        f"inline constexpr std::uint32_t version = {MAP['version']};",
    ]
    for entry in MAP["register"] + MAP["word"]:
        lines.append("")
        if "offset" in entry:
            lines.append(f"inline constexpr std::uint32_t {entry['name']}_at = 0x{entry['offset']:02X};")
        lines += [
            f"inline constexpr BitField {entry['name']}_{field}{{{low}, {width}}};"
            for field, (low, width, _) in entry["fields"].items()
        ]
    return "\n".join([*lines, "", "}  // namespace map", "}  // namespace sidelight::sensor"]) + "\n"


def table(kind: str) -> str:
    lines = [f"| {kind.title()} | Field | Bits | Meaning |", "|---|---|---|---|"]
    for entry in MAP[kind]:
        place = f" at 0x{entry['offset']:02X}" if "offset" in entry else ""
        name = f"`{entry['name']}`{place}" + (
            f", and every 4 bytes for each {entry['each']}" if "each" in entry else ""
        )
        for field, (low, width, meaning) in entry["fields"].items():
            lines.append(f"| {name} | `{field}` | {low if width == 1 else f'{low + width - 1}:{low}'} | {meaning} |")
            name = ""
    return "\n".join(lines) + "\n"


def main() -> None:
    page = ROOT / "docs" / "hardware.md"
    text = page.read_text()
    for kind in "register", "word":
        text = re.sub(rf"(?m)^\| {kind.title()} \| Field .*\n(\|.*\n)*", table(kind), text)
    outputs = {
        page: text,
        ROOT / "hardware/rtl/sidelight_registers.vh": verilog(),
        ROOT / "src/sidelight/sensor/registers.hpp": cpp(),
    }
    for path, content in outputs.items():
        if "--check" not in sys.argv:
            path.write_text(content)
        elif path.read_text() != content:
            sys.exit(f"{path.relative_to(ROOT)} is out of date; run hardware/registers.py")


if __name__ == "__main__":
    main()
