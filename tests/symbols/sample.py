"""Builds and runs the sample programs, which report the return addresses of their own calls."""

from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from elf import run
from resolver import Chain, Location, Module, resolve, resolve_with_llvm

SAMPLES = Path(__file__).resolve().parent / "samples"
DEVICE_PATH = "/usr/bin/sample-app"

# Each mark's functions, innermost first, with the text that identifies each one's line.
CALLS = {
    "plain": [("exported", "MARK(plain)")],
    "nested": [("inner", "MARK(nested)"), ("middle", "@inner"), ("exported", "@middle")],
    "hidden": [("hidden", "MARK(hidden)")],
    "last": [("leave", "@last")],
}


def line_of(source: Path, text: str) -> int:
    lines = source.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def chain_in(source: str, frames: Sequence[tuple[str, str]]) -> Chain:
    path = SAMPLES / source
    return [Location(function, str(path), line_of(path, text)) for function, text in frames]


EXPECTED = {name: chain_in("calls.c", frames) for name, frames in CALLS.items()}
NAMES_ONLY = {name: [Location(chain[-1].function, "", 0)] for name, chain in EXPECTED.items()}
EXPORTED_ONLY = NAMES_ONLY | {"hidden": [Location("", "", 0)]}
NOTHING = {name: [Location("", "", 0)] for name in EXPECTED}


@dataclass
class Sample:
    file: Path
    module: Module
    marks: dict[str, int]

    def resolve(self, *options: object) -> tuple[str, dict[str, Chain]]:
        warning, chains = resolve(self.module, self.marks.values(), "--return", *options)
        return warning, dict(zip(self.marks, chains, strict=True))

    def resolve_with_llvm(self) -> dict[str, Chain]:
        calls = [(address & ~1 if self.module.arch.startswith(("arm", "mips")) else address) - 1
                 for address in self.marks.values()]
        return dict(zip(self.marks, resolve_with_llvm(self.file, calls), strict=True))


def build(folder: Path, compiler: str, source: str = "calls.c", arch: str = "x86_64",
          emulator: str = "") -> Sample:
    """`compiler` is a command with its flags, which override -O2 -g."""
    folder.mkdir(parents=True, exist_ok=True)
    program, *flags = compiler.split()
    run(program, "-O2", "-g", "-D_GNU_SOURCE", "-fno-exceptions", "-Wl,--build-id", *flags,
        SAMPLES / source, SAMPLES / "mark.c", "-o", "app", cwd=folder)
    file = folder / "app"
    rows = [row.split() for row in run(*emulator.split(), file).splitlines()]
    return Sample(file, Module.of(file, arch), {name: int(address, 16) for name, address in rows})


def build_for_device(folder: Path, flags: str = "") -> Sample:
    """Leaves app, app.debug, and stripped, which has a debug link to app.debug."""
    sample = build(folder, f"gcc -rdynamic {flags}")
    run("objcopy", "--only-keep-debug", "app", "app.debug", cwd=folder)
    run("objcopy", "-S", "--add-gnu-debuglink=app.debug", "app", "stripped", cwd=folder)
    sample.module = Module.of(folder / "stripped", path=DEVICE_PATH)
    return sample
