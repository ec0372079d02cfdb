"""Writes captures of the sample programs, and reads their names back through memview."""

import json
from pathlib import Path
from typing import Any

from harness.capture import memview

import stream as s
from resolver import Chain, Module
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
