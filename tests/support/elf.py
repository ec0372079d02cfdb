"""Reads and rewrites the headers of ELF files, independently of the symbolizer."""

import re
import struct
import subprocess
import zlib
from pathlib import Path
from typing import NamedTuple

PT_LOAD = 1
PF_X = 1


class Segment(NamedTuple):
    address: int
    offset: int
    file_bytes: int
    flags: int


class Section(NamedTuple):
    address: int
    offset: int
    size: int


def run(*command: object, cwd: Path | None = None, stdin: str = "") -> str:
    done = subprocess.run([str(word) for word in command], cwd=cwd, input=stdin, timeout=300,
                          capture_output=True, encoding="utf-8")
    assert done.returncode == 0, f"{command[0]}: status {done.returncode}: {done.stderr}"
    return done.stdout


class Elf:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.data = path.read_bytes()
        self.is_64_bit = self.data[4] == 2
        self.order = "<" if self.data[5] == 1 else ">"
        layout, start = ("Q14xHH", 32) if self.is_64_bit else ("I10xHH", 28)
        first, size, count = struct.unpack_from(self.order + layout, self.data, start)
        self.headers_end: int = first + size * count
        headers = [self.program_header(first + i * size) for i in range(count)]
        self.segments = [segment for kind, segment in headers if kind == PT_LOAD]

    def program_header(self, position: int) -> tuple[int, Segment]:
        if self.is_64_bit:
            kind, flags, offset, address, size = struct.unpack_from(
                self.order + "IIQQ8xQ", self.data, position)
        else:
            kind, offset, address, size, flags = struct.unpack_from(
                self.order + "III4xI4xI", self.data, position)
        return kind, Segment(address, offset, size, flags)

    def build_id(self) -> str | None:
        found = re.search(r"Build ID: (\w+)", run("readelf", "-n", self.path))
        return found[1] if found else None

    def fingerprint(self) -> int:
        return zlib.crc32(b"".join(
            self.data[max(segment.offset, self.headers_end):segment.offset + segment.file_bytes]
            for segment in self.segments if segment.flags & PF_X))

    def sections(self) -> dict[str, Section]:
        rows = re.findall(r"\] (\.\S+) +\S+ +(\w+) (\w+) (\w+) ", run("readelf", "-SW", self.path))
        return {name: Section(*(int(number, 16) for number in numbers)) for name, *numbers in rows}

    def without_section_headers(self) -> bytes:
        """What OpenWrt's sstrip leaves."""
        data = bytearray(self.data[:max(s.offset + s.file_bytes for s in self.segments)])
        for start, end in [(40, 48), (60, 64)] if self.is_64_bit else [(32, 36), (48, 52)]:
            data[start:end] = bytes(end - start)
        return bytes(data)
