"""Answers questions about the samples in a stream. Functions are named with binutils' nm."""

import bisect
import collections
import functools
import subprocess
from pathlib import Path
from typing import Callable, Iterable

from decoder import ENTRY, INTERRUPTED, Event, Record, Site, Stream, text


@functools.cache
def functions_of(path: Path) -> list[tuple[int, int, str]]:
    found = set()
    for table in ("--extern-only --dynamic", "--no-sort"):
        listing = subprocess.run(["nm", "-S", "--defined-only", *table.split(), path],
                                 text=True, capture_output=True).stdout
        for words in map(str.split, listing.splitlines()):
            if len(words) == 4 and words[2] in "tTwWi":
                found.add((int(words[0], 16) & ~1, int(words[1], 16), words[3].split("@")[0]))
    return sorted(found)


class Recording(Stream):
    """`files` are this machine's unstripped copies of the device's, matched by name."""

    def __init__(self, data: bytes = b"", files: Iterable[Path] = ()) -> None:
        self.files = {path.name: path for path in files}
        self._names: dict[int, str] = {}
        super().__init__(data)

    def event(self, name: str) -> Event:
        found = [event for event in self.events.values() if event.name == name]
        assert len(found) == 1, f"{len(found)} events are named {name} in {self.events}"
        return found[0]

    def sites_of(self, event: str, **process: object) -> list[Site]:
        """Of the processes with that `name` or `pid`, or of all."""
        return [site for site in self.sites.values() if self.events[site.event].name == event
                and process.items() <= self.identity(site.process).items()]

    def identity(self, serial: int) -> dict[str, object]:
        record = self.processes[serial]
        return {"pid": record[2], "name": text(record, 6), "arch": text(record, 9),
                "flags": record[12], "folded": record[14]}

    def module_of(self, node: int) -> str:
        module = self.nodes[node][1]
        return text(self.modules[module], 2) if module else ""

    def symbol_at(self, module: int, address: int) -> str | None:
        for start, size, name, _ in self.symbols[module]:
            if 0 <= address - start < size:
                return name
        return None

    def function(self, node: int) -> str:
        if node not in self._names:
            _, module, how, address = self.nodes[node]
            address -= how != INTERRUPTED
            file = Path(self.module_of(node)).name
            name = self.symbol_at(module, address)
            table = functions_of(self.files[file]) if file in self.files else []
            position = bisect.bisect(table, (address + 1,))
            if position and address - table[position - 1][0] < table[position - 1][1]:
                name = table[position - 1][2]
            self._names[node] = name or f"{file}+{address:#x}"
        return self._names[node]

    def path(self, site: Site) -> list[int]:
        """The nodes from the root marker to the leaf."""
        nodes = [site.node]
        while parent := self.nodes[nodes[-1]][0]:
            nodes.append(parent)
        return nodes[::-1]

    def stack(self, site: Site) -> str:
        return ";".join(map(self.function, self.path(site)[1:]))

    def root(self, site: Site) -> int:
        return self.nodes[self.path(site)[0]][3]

    def is_in_kernel(self, site: Site) -> bool:
        return self.module_of(site.node) == "[kernel]"

    def share(self, sites: list[Site], is_counted: Callable[[Site], bool]) -> float:
        return sum(site.weight for site in sites if is_counted(site)) / weight(sites)

    def share_under(self, frames: str, sites: list[Site]) -> float:
        return self.share(sites, lambda site: f";{frames};" in f";{self.stack(site)};")

    def complete_share(self, sites: list[Site]) -> float:
        """Among those that were taken in user mode."""
        return self.share([site for site in sites if not self.is_in_kernel(site)],
                          lambda site: self.root(site) == ENTRY)

    def key(self, site: Site) -> int | str | None:
        if not site.key:
            return None
        record: Record = self.keys[site.key]
        form = self.events[site.event].key_form
        if form == 3:
            return text(record, 3)
        if form == 6:
            kernel = next(id for id, each in self.modules.items() if text(each, 2) == "[kernel]")
            return self.symbol_at(kernel, record[2])
        return int(record[2] - (record[2] >> 63 << 64) * (form == 2))

    def by_key(self, event: str, **process: object) -> collections.Counter[int | str | None]:
        counts: collections.Counter[int | str | None] = collections.Counter()
        for site in self.sites_of(event, **process):
            counts[self.key(site)] += site.count
        return counts

    def check_sums(self) -> None:
        """Requires an end, and that each event's counter agrees with its sites."""
        assert self.is_complete
        for event in self.events.values():
            sites = [site for site in self.sites.values() if site.event == event.id]
            assert count(sites) == event.samples, event


def count(sites: Iterable[Site]) -> int:
    return sum(site.count for site in sites)


def weight(sites: Iterable[Site]) -> int:
    return sum(site.weight for site in sites)
