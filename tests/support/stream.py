"""Writes streams from docs/internals/stream-format.md alone, to check the product's encoder."""

import zlib

HEADER = b"\x89MTRACE\n\x02"
REQUESTS_HEADER = b"\x89MTRACE\n\x01"
MARKER, TABLE, SCAN = 0, 1, 4
ENTRY, NO_CALLER, TOO_DEEP, UNREADABLE, NOT_RECORDED, TABLE_FULL = range(6)
HEAP, MAPPING = 0, 1
DIRECT, INDIRECT, INTERIOR = range(3)


def varints(*values: int) -> bytes:
    out = bytearray()
    for value in values:
        while value >= 0x80:
            out.append(value & 0x7F | 0x80)
            value >>= 7
        out.append(value)
    return bytes(out)


def chunk(kind: int, payload: bytes = b"") -> bytes:
    body = varints(kind, 0, len(payload), len(payload)) + payload
    return body + zlib.crc32(body).to_bytes(4, "little")


END = chunk(6)


def record(kind: int, *fields: int | str | bytes | None) -> bytes:
    """A chunk with one record. Fields are in order, and None leaves one out."""
    payload = varints(kind)
    for number, value in enumerate(fields, 1):
        if isinstance(value, int):
            payload += varints(number << 1, value)
        elif value is not None:
            data = value.encode() if isinstance(value, str) else value
            payload += varints(number << 1 | 1, len(data)) + data
    return chunk(1, payload + b"\0")


def segment(collector: int = 7, tick: int = 1) -> bytes:
    return record(1, collector, tick, 0, "router")


def module(number: int, path: str | bytes) -> bytes:
    return record(2, number, path, None, None, None, "mipsel")


def process(serial: int, name: str | bytes = "app", *, start: int = 1, parent: int = 0,
            origin: int = 0, flags: int = 0, folded: int = 0) -> bytes:
    return record(3, serial, 0 if folded else 100 + serial, parent, origin, start, name,
                  "/bin/app", "app\0-v", "mipsel", 4, 4096, flags, 0, folded)


def state(serial: int, tick: int, *, peak: int = 0, peak_tick: int = 0, lost: int = 0,
          end: int = 0, code: int | None = None) -> bytes:
    return record(4, serial, tick, peak, peak_tick, lost, 0, 0, 0, end, code)


def sample(serial: int, tick: int, heap: int, mapped: int = 0, rss: int = 0) -> bytes:
    return record(7, serial, tick, heap, heap, mapped, rss)


def sync(tick: int = 1) -> bytes:
    return record(9, tick)


def nodes(*rows: tuple[int, int, int, int]) -> bytes:
    """Each row is parent, module, how and address. Ids start at 1."""
    return chunk(2, varints(1) + b"".join(
        varints(number - parent, in_module << 4 | how, address)
        for number, (parent, in_module, how, address) in enumerate(rows, 1)))


def sites(serial: int, *rows: tuple[int, int]) -> bytes:
    """Each row is node and kind. Ids start at 0."""
    return chunk(3, b"".join(varints(serial, number, 1, node << 1, 0, kind)
                             for number, (node, kind) in enumerate(rows)))


def events(serial: int, tick: int, *rows: bytes) -> bytes:
    return chunk(4, varints(tick << 3 | 5, serial << 3 | 6) + b"".join(rows))


def allocate(site: int, size: int) -> bytes:
    return varints(site << 3, size)


def free(site: int, size: int, age: int, temporary: bool = False) -> bytes:
    return varints(site << 3 | (2 if temporary else 1), size, age)


def totals(serial: int, tick: int, node: int, blocks: int, size: int) -> bytes:
    """Site 0 has allocated `blocks` of `size`, and freed none."""
    held = blocks * size
    return chunk(5, varints(serial, tick, 11, 0, node, 0, HEAP, blocks, held, 0, 0, held, blocks,
                            held))


def signed(*values: int) -> bytes:
    return varints(*(value << 1 if value >= 0 else (-value << 1) - 1 for value in values))


def floors(serial: int, start: int, width: int, rows: dict[int, list[int]]) -> bytes:
    payload = varints(serial, start, width, max(map(len, rows.values())))
    for previous, (site, values) in zip([0, *rows], rows.items()):
        payload += signed(site - previous, *(b - a for a, b in zip([0, *values], values)))
    return chunk(7, payload)


def generations(serial: int, tick: int, *rows: tuple[int, int, int, int]) -> bytes:
    """Each row is site, mark tick, bytes and blocks."""
    return chunk(8, varints(serial, tick) + b"".join(varints(*row) for row in rows))


def leak(kind: int, site: int, blocks: int, size: int, owner: int = 0,
         preview: bytes = b"") -> bytes:
    return varints(kind, site, owner, blocks, size, 0x1000, len(preview)) + preview


def leaks(serial: int, number: int, *rows: bytes) -> bytes:
    return chunk(9, varints(serial, number) + b"".join(rows))


def scan(serial: int, number: int, tick: int, refusal: str | None = None, flags: int = 0,
         holders_flags: int = 0) -> bytes:
    return record(13, serial, number, tick, 0, refusal, 2500, 40, 8192, flags, holders_flags, tick)


def holders(serial: int, number: int, *rows: tuple[int, ...], kind: int = 15) -> bytes:
    """Each row is its type and its numbers."""
    return chunk(kind, varints(serial, number) + b"".join(
        varints(row[0], len(varints(*row[1:]))) + varints(*row[1:]) for row in rows))


def held_scan(flags: int = 1) -> bytes:
    """After opening(): a list from site 0 holds 800 bytes from site 1, and a stack 200 more."""
    steps = [(1, 0, 0, 0, 1, 8, 0x9000, 0, 1), (2, 1, 8, 0, 9, 72, 0, 0, 0),
             (3, 2, 7, 1, 7, 700, 5, 0, 0), (4, 1, 7, 1, 1, 100, 5, 0, 0),
             (7, 0, 1, 1, 2, 200, 101, 0, 0)]
    return (holders(1, 1, *[(1, *step) for step in steps])
            + holders(1, 1, (6, 1, 0, 9, 900), (3, 1, 1, 2, 200), (4, 0, 0, 0, 880),
                      (4, 1, 0, 0, 1000), (7, 1, 0, 0, 800), (2, 1, 0, 0, 3, *b'a"\x1b'))
            + scan(1, 1, 2000, holders_flags=flags))


def heap_map(serial: int, number: int, cell_bytes: int, cells: dict[int, int]) -> bytes:
    rows = [varints(cell - previous, cells[cell]) for previous, cell in zip([0, *cells], cells)]
    return chunk(10, varints(serial, number, cell_bytes) + b"".join(rows))


def opening(name: str | bytes = "app", path: str | bytes = "/absent/app") -> bytes:
    """One process, whose site 0 is app+0x10;app+0x20 and whose site 1 is app+0x10;app+0x30."""
    return (HEADER + segment() + sync() + module(1, path) + process(1, name)
            + record(6, 1, 0, 101, "main", 1)
            + nodes((0, 0, MARKER, ENTRY), (1, 1, TABLE, 0x10), (2, 1, TABLE, 0x20),
                    (2, 1, TABLE, 0x30))
            + sites(1, (3, HEAP), (4, HEAP), (4, MAPPING)))


def small_capture() -> bytes:
    """Holds 100 bytes from 1 s on, and 5,000 more from 2 s to 3 s."""
    return (opening() + events(1, 1000, allocate(0, 100), allocate(2, 4096))
            + sample(1, 1000, 100, 4096, 9000)
            + events(1, 2000, allocate(1, 7), free(1, 7, 0, True), allocate(1, 5000))
            + sample(1, 2000, 5100, 4096, 14000)
            + events(1, 3000, free(1, 5000, 1000)) + sample(1, 3000, 100, 4096, 14000)
            + state(1, 4000, peak=5100, peak_tick=2000, end=1, code=3) + END)


def text(value: str) -> bytes:
    return varints(len(value.encode())) + value.encode()


def system(start: int, width: int, *rows: tuple[int, int, str, list[int]]) -> bytes:
    """Each row is kind, pid, name and values in KiB."""
    payload = varints(start, width, len(rows[0][3]))
    for kind, pid, name, values in rows:
        payload += varints(kind, pid, 0) + text(name)
        payload += signed(*(b - a for a, b in zip([0, *values], values)))
    return chunk(11, payload)


def table(kind: int, *rows: tuple[int, ...], head: tuple[int, ...] = ()) -> bytes:
    """A chunk whose rows are all numbers."""
    return chunk(kind, varints(*head) + b"".join(varints(*row) for row in rows))


def perf_event(number: int, name: str, *, unit: str = "", hz: int = 0, flags: int = 0,
               field: str = "", form: int = 0, remark: str = "") -> bytes:
    return record(24, number, name, name, 0, 0, flags, hz, 0 if hz else 1, unit, None, field, form,
                  1, 0, remark)
