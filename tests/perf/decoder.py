"""Reads the perf events in a stream, from docs/internals/perf-format.md and apart from memview.

It is strict where a viewer must be lenient: all that a row refers to must have been defined."""

import collections
import ctypes
import dataclasses
import zlib
from typing import Any, Callable, Iterator

Record = collections.defaultdict[int, Any]
ZSTD = ctypes.CDLL("libzstd.so.1")
HEADER_BYTES = 9

ENTRY, NO_CALLER, TOO_DEEP, UNREADABLE, NOT_RECORDED = range(5)
INTERRUPTED = 6
COUNTS_ONLY, REFUSED, USER_ONLY, FLAT = 1, 2, 4, 8
NO_SHIM = 16


class Cursor:
    def __init__(self, data: bytes, position: int = 0) -> None:
        self.data = data
        self.position = position

    def __bool__(self) -> bool:
        return self.position < len(self.data)

    def number(self) -> int:
        value = shift = 0
        while True:
            byte = self.data[self.position]
            self.position += 1
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value

    def numbers(self, count: int) -> list[int]:
        return [self.number() for _ in range(count)]

    def take(self, size: int) -> bytes:
        if self.position + size > len(self.data):
            raise IndexError
        self.position += size
        return self.data[self.position - size:self.position]

    def text(self) -> str:
        return self.take(self.number()).decode(errors="replace")


def text(record: Record, field: int) -> str:
    return bytes(record[field] or b"").decode(errors="replace")


@dataclasses.dataclass
class Site:
    process: int
    node: int
    thread: int
    event: int
    key: int
    count: int = 0
    weight: int = 0


@dataclasses.dataclass
class Event:
    id: int
    name: str = ""
    source: str = ""
    target: int = 0
    flags: int = 0
    hz: int = 0
    unit: str = ""
    key_form: int = 0
    end_tick: int = 0
    remark: str = ""
    count: int = 0
    samples: int = 0
    lost: int = 0
    throttles: int = 0


class Stream:
    def __init__(self, data: bytes = b"") -> None:
        self.is_complete = False
        self.is_synced = False
        self.gaps = 0
        self.tick = 0
        self.modules: dict[int, Record] = {}
        self.nodes: dict[int, tuple[int, int, int, int]] = {}  # Parent, module, how, address.
        self.processes: dict[int, Record] = {}
        self.states: dict[int, Record] = {}
        self.threads: dict[tuple[int, int], Record] = {}
        self.events: dict[int, Event] = {}
        self.keys: dict[int, Record] = {}
        self.sites: dict[tuple[int, int], Site] = {}
        self.series: dict[tuple[int, int], list[tuple[int, int]]] = {}
        self.symbols: dict[int, set[tuple[int, int, str, str]]] = collections.defaultdict(set)
        self.answers: dict[int, Record] = {}
        self.offers: list[tuple[int, str, str]] = []
        self.notices: list[str] = []
        self._unread = b""
        self._skipped = 0
        self.feed(data)

    def feed(self, data: bytes) -> None:
        readers: dict[int, Callable[[Cursor], None]] = {
            1: self._records, 2: self._nodes, 16: self._sites, 17: self._samples,
            18: self._totals, 19: self._counts, 20: self._symbols, 21: self._offers}
        skip = min(HEADER_BYTES - self._skipped, len(data))
        self._skipped += skip
        self._unread += data[skip:]
        for kind, payload in self._chunks():
            self.is_complete = kind == 6
            if kind in readers:
                readers[kind](Cursor(payload))

    def _chunks(self) -> Iterator[tuple[int, bytes]]:
        cursor = Cursor(self._unread)
        while True:
            start = cursor.position
            try:
                kind, codec, plain_size, stored_size = cursor.numbers(4)
                stored = cursor.take(stored_size)
                crc = cursor.take(4)
            except IndexError:
                self._unread = self._unread[start:]
                return
            assert zlib.crc32(cursor.data[start:cursor.position - 4]).to_bytes(4, "little") == crc
            if codec:
                plain = ctypes.create_string_buffer(plain_size)
                assert ZSTD.ZSTD_decompress(plain, plain_size, stored, stored_size) == plain_size
                stored = plain.raw
            yield kind, stored

    def _records(self, cursor: Cursor) -> None:
        while cursor:
            kind = cursor.number()
            record: Record = collections.defaultdict(int)
            while tag := cursor.number():
                record[tag >> 1] = cursor.take(cursor.number()) if tag & 1 else cursor.number()
            self._record(kind, record)

    def _record(self, kind: int, record: Record) -> None:
        by_id = {2: self.modules, 3: self.processes, 4: self.states, 26: self.keys,
                 28: self.answers}
        if kind in by_id:
            by_id[kind][record[1]] = record
        elif kind == 6:
            self.threads[record[1], record[2]] = record
        elif kind in (1, 8, 9):
            self.is_synced = kind == 9
            self.gaps += kind == 8
        elif kind == 11:
            self.notices.append(text(record, 2))
        elif kind == 24:
            event = self.events.setdefault(record[1], Event(record[1]))
            event.name, event.source = text(record, 2), text(record, 3)
            event.target, event.flags, event.hz = record[4], record[6], record[7]
            event.unit, event.key_form = text(record, 9), record[12]
            event.end_tick, event.remark = record[14], text(record, 15)
        elif kind == 25:
            event = self.events[record[1]]
            event.count, event.samples = record[3], record[6]
            event.lost, event.throttles = record[7], record[8]
        elif kind == 27:
            assert text(self.modules[record[1]], 2) == "[kernel]"

    def _nodes(self, cursor: Cursor) -> None:
        node = cursor.number()
        while cursor:
            distance, place, address = cursor.numbers(3)
            assert not place >> 4 or place >> 4 in self.modules
            self.nodes[node] = (node - distance, place >> 4, place & 15, address)
            node += 1

    def _define(self, number: int, site: Site) -> None:
        assert site.node in self.nodes and site.event in self.events
        assert (site.process, site.thread) in self.threads
        assert not site.key or site.key in self.keys
        self.sites[site.process, number] = site

    def _sites(self, cursor: Cursor) -> None:
        while cursor:
            process, number, *rest = cursor.numbers(6)
            assert (process, number) not in self.sites
            assert not number or (process, number - 1) in self.sites
            self._define(number, Site(process, *rest))

    def _samples(self, cursor: Cursor) -> None:
        assert self.is_synced
        tick = 0
        while cursor:
            step, process, number, count, weight = cursor.numbers(5)
            tick += step
            assert tick >= self.tick
            self.tick = tick
            self.sites[process, number].count += count
            self.sites[process, number].weight += weight

    def _totals(self, cursor: Cursor) -> None:
        assert not self.is_synced
        process, _, columns = cursor.numbers(3)
        while cursor:
            number, *rest = cursor.numbers(columns)
            self._define(number, Site(process, *rest))

    def _counts(self, cursor: Cursor) -> None:
        while cursor:
            event, process, count = cursor.numbers(3)
            assert event in self.events and (not process or process in self.processes)
            points = self.series.setdefault((event, process), [])
            tick = value = 0
            for _ in range(count):
                tick += cursor.number()
                value += cursor.number()
                if not points or tick > points[-1][0]:
                    assert value >= points[-1][1] if points else value == 0
                    points.append((tick, value))

    def _symbols(self, cursor: Cursor) -> None:
        module = cursor.number()
        assert module in self.modules
        while cursor:
            self.symbols[module].add(
                (cursor.number(), cursor.number(), cursor.text(), cursor.text()))

    def _offers(self, cursor: Cursor) -> None:
        while cursor:
            self.offers.append((cursor.number(), cursor.text(), cursor.text()))
