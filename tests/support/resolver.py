"""Resolves addresses with our symbolizer, and with llvm-symbolizer for comparison."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, NamedTuple, Sequence

from elf import Elf, Segment, run


class Location(NamedTuple):
    function: str
    file: str
    line: int


Chain = list[Location]
UNKNOWN = [Location("", "", 0)]


@dataclass
class Module:
    """What a capture says about a module."""

    path: str
    arch: str
    build_id: str | None
    fingerprint: int | None
    segments: list[Segment]

    @classmethod
    def of(cls, file: Path, arch: str = "x86_64", path: str | None = None) -> "Module":
        elf = Elf(file)
        build_id = elf.build_id()
        fingerprint = None if build_id else elf.fingerprint()
        return cls(path or str(file), arch, build_id, fingerprint, elf.segments)

    def command(self) -> list[str]:
        words = [os.path.join(os.environ["MT_BUILD_DIR"], "tests/symbols/resolve"),
                 "--path", self.path, "--arch", self.arch]
        if self.build_id:
            words += ["--build-id", self.build_id]
        if self.fingerprint is not None:
            words += ["--fingerprint", str(self.fingerprint)]
        return words + ["--segment=" + ",".join(map(str, segment)) for segment in self.segments]


def as_lines(addresses: Iterable[int]) -> str:
    return "".join(f"{address:#x}\n" for address in addresses)


def resolve(module: Module, addresses: Iterable[int], *options: object) -> tuple[str, list[Chain]]:
    """Returns the warning, and each address's locations."""
    warning, *rows = run(*module.command(), *options, stdin=as_lines(addresses)).split("\n")[:-1]
    return warning, [
        [Location(row[i], row[i + 1], int(row[i + 2])) for i in range(0, len(row), 3)]
        for row in (row.split("\t") for row in rows)
    ]


def resolve_with_llvm(file: Path, addresses: Sequence[int]) -> list[Chain]:
    output = run("llvm-symbolizer", "--output-style=JSON", f"--obj={file}",
                 stdin=as_lines(addresses))
    return [
        [Location(frame["FunctionName"], frame["FileName"], frame["Line"])
         for frame in json.loads(row)["Symbol"]]
        for row in output.splitlines()
    ]


def list_differences(file: Path, addresses: Sequence[int],
                     chains: Sequence[Chain]) -> list[tuple[str, Chain, Chain]]:
    """Where llvm-symbolizer disagrees with `chains`. `file` has the symbols and the DWARF."""
    starts: dict[str, set[str]] = {}
    for address, name in re.findall(r"(\w+) [tTWi] ([^@.\n]+)", run("llvm-nm", "-C", file)):
        starts.setdefault(name, set()).add(address)

    def agree(ours: Location, theirs: Location) -> bool:
        # LLVM takes any alias, keeps suffixes such as .cold, repeats a relative folder, and has
        # no name for assembly past a function's declared end.
        name = re.split(r" \(\.|[.@]", theirs.function)[0]
        return (ours.line == theirs.line
                and (not ours.line or os.path.normpath(theirs.file).endswith(ours.file))
                and (ours.function == name or name.startswith("__GI_")
                     or (not name and ours.file.endswith(".S"))
                     or bool(starts.get(ours.function, set()) & starts.get(name, set()))))

    return [(hex(address), ours, theirs) for address, ours, theirs
            in zip(addresses, chains, resolve_with_llvm(file, addresses), strict=True)
            if len(ours) != len(theirs) or not all(map(agree, ours, theirs))]
