"""Writes captures of the sample programs, and reads their names back through memview."""

import json
import subprocess
from pathlib import Path
from typing import Any

from harness.capture import memview

import stream as s
from resolver import Chain, Location, Module
from sample import Sample


def module_record(number: int, module: Module) -> bytes:
    segments = b"".join(s.varints(*segment) for segment in module.segments)
    build_id = bytes.fromhex(module.build_id) if module.build_id else None
    return s.record(2, number, module.path, build_id, segments, module.fingerprint, module.arch)


def body_of(module: Module, addresses: list[int]) -> bytes:
    """Site n has one frame, at address n, and holds n + 1 bytes."""
    count = len(addresses)
    return (module_record(1, module) + s.process(1) + s.record(6, 1, 0, 101, "main", 1)
            + s.nodes((0, 0, s.MARKER, s.ENTRY), *((1, 1, s.TABLE, at) for at in addresses))
            + s.sites(1, *((site + 2, s.HEAP) for site in range(count)))
            + s.events(1, 10, *(s.allocate(site, site + 1) for site in range(count))))


def capture_of(sample: Sample) -> bytes:
    return s.HEADER + s.segment() + s.sync() + body_of(sample.module, [*sample.marks.values()]) \
        + s.END


def output_of(*arguments: str | Path) -> str:
    done = memview(*arguments)
    assert done.returncode == 0, done.stderr
    return str(done.stdout)


def functions_in(sample: Sample, *arguments: str | Path) -> dict[str, str]:
    """Each mark's folded stack. The last argument is the capture."""
    text = output_of("export", "--format", "folded", "--metric", "live", *arguments)
    found = {}
    for stack, value in (line.rsplit(" ", 1) for line in text.splitlines()):
        found[[*sample.marks][int(value) - 1]] = stack
    return found


def fold(chains: dict[str, Chain]) -> dict[str, str]:
    return {mark: ";".join(at.function for at in reversed(chain)) for mark, chain in chains.items()}


def modules_in(*arguments: str | Path) -> Any:
    return json.loads(output_of("modules", "--json", *arguments))["modules"]


class Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.position = 0

    def has_more(self) -> bool:
        return self.position < len(self.data)

    def take(self, count: int) -> bytes:
        self.position += count
        if self.position > len(self.data):
            raise EOFError
        return self.data[self.position - count:self.position]

    def varint(self) -> int:
        byte = self.take(1)[0]
        return byte if byte < 0x80 else byte & 0x7F | self.varint() << 7

    def chunk(self) -> tuple[int, int, bytes]:
        """Its kind, codec and stored payload."""
        kind, codec, _, size = (self.varint() for _ in range(4))
        return kind, codec, self.take(size + 4)[:-4]


def chunks_of(capture: bytes) -> list[tuple[int, int, bytes]]:
    reader = Reader(capture[len(s.HEADER):])
    chunks = []
    while reader.has_more():
        chunks.append(reader.chunk())
    return chunks


def packed_names(capture: bytes) -> dict[tuple[int, int], Chain]:
    """By module and return address, read from docs/symbols.md alone."""
    strings, names = [""], {}
    for kind, codec, payload in chunks_of(capture):
        if kind not in (24, 25):
            break
        reader = Reader(decompress(payload) if codec else payload)
        while kind == 24 and reader.has_more():
            strings.append(reader.take(reader.varint()).decode())
        module, _, _ = (reader.varint() if kind == 25 else 0 for _ in range(3))
        while reader.has_more():
            address, _, _, count = (reader.varint() for _ in range(4))
            names[module, address] = [
                Location(strings[reader.varint()], strings[reader.varint()], reader.varint())
                for _ in range(count)]
    return names


def decompress(frame: bytes) -> bytes:
    return subprocess.run(["zstd", "-d"], input=frame, capture_output=True, check=True).stdout
