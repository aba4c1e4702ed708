"""Makes the wheel's binaries self-contained. usage: bundle.py PACKAGE LIBRARIES

auditwheel would leave out the C++ runtime, which is newer than most systems have. And new file names are not enough:
PyTorch loads its own C++ and OpenMP runtimes globally, and they would then answer some of our calls. So the symbols of
those runtimes get new names too.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

RUNTIMES = ("libstdc++.", "libgcc_s.", "libgomp.")
# They leave no library, but their code is in ours.
COMPILED_IN = {"cli11", "eigen", "highfive", "indicators", "inja", "libboost-headers", "nanobind", "nlohmann_json"}
COMPILED_IN |= {"plotly", "tomlplusplus"}


def output_of(*command: str | Path) -> list[str]:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split()


def symbols(binary: Path, *choice: str) -> set[str]:
    return set(output_of("nm", "--dynamic", "--just-symbols", "--without-symbol-versions", *choice, binary))


def copy_needed(binaries: list[Path], libraries: Path, into: Path) -> dict[str, Path]:
    """Copies what they need from the environment, and adds the copies to the list. The rest is the system's glibc."""
    copies: dict[str, Path] = {}
    for binary in binaries:
        for name in output_of("patchelf", "--print-needed", binary):
            if name not in copies and (libraries / name).exists():
                copies[name] = Path(shutil.copy(libraries / name, into / name.replace(".so", "-sidelight.so", 1)))
                binaries.append(copies[name])
    return copies


def relink(binary: Path, copies: dict[str, Path], renamed: set[str], folder: Path) -> None:
    output_of("strip", "--strip-unneeded", binary)
    if own := symbols(binary) & renamed:
        with tempfile.NamedTemporaryFile("w") as names:
            names.writelines(f"{name} sidelight_{name}\n" for name in sorted(own))
            names.flush()
            output_of("patchelf", "--rename-dynamic-symbols", names.name, binary)
    needed = [name for name in output_of("patchelf", "--print-needed", binary) if name in copies]
    if needed:
        output_of(
            "patchelf", *(part for name in needed for part in ("--replace-needed", name, copies[name].name)), binary
        )
    if binary in copies.values():
        output_of("patchelf", "--set-soname", binary.name, binary)
    # Unlike a RUNPATH, this comes before LD_LIBRARY_PATH.
    up = "../" * (len(binary.relative_to(folder.parent).parts) - 1)
    output_of("patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN/{up}{folder.name}", binary)


def copy_licences(libraries: Path, names: set[str], into: Path) -> None:
    files = {f"lib/{name}" for name in names}
    for record in (libraries.parent / "conda-meta").glob("*.json"):
        package = json.loads(record.read_text())
        if package["name"] not in COMPILED_IN and files.isdisjoint(package["files"]):
            continue
        folder = into / package["name"]
        folder.mkdir(parents=True)
        (folder / "ABOUT").write_text(
            f"{package['name']} {package['version']}, from conda-forge: {package['license']}\n"
        )
        if (texts := Path(package["extracted_package_dir"], "info", "licenses")).is_dir():
            shutil.copytree(texts, folder, dirs_exist_ok=True)


def main(package: Path, libraries: Path) -> None:
    binaries = [*package.glob("**/*.so"), package / "bin" / "sidelight"]
    copies = copy_needed(binaries, libraries, package / "lib")
    runtimes = [copy for name, copy in copies.items() if name.startswith(RUNTIMES)]
    defined = set().union(*(symbols(runtime, "--defined-only") for runtime in runtimes))
    # The names of symbol versions, such as GLIBCXX_3.4, are listed among them.
    renamed = {name for name in defined if "." not in name and not name.startswith("CXXABI_")}
    for binary in binaries:
        relink(binary, copies, renamed, package / "lib")
    copy_licences(libraries, set(copies), package / "licences")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
