"""The ordered list of findings, and the short report, on streams that are written by hand."""

import re

import pytest

import stream as s
from commands import report

MINUTE, MIB = 60_000, 1 << 20
END = s.record(10, 60 * MINUTE) + s.END


def rising(step):
    return [step * minute for minute in range(60)]


def program(*stacks, modules=("/absent/app",)):
    """Site n has stack n, which lists the addresses of its calls from the outside in. An address
    is in the first module, unless it is a pair of a module's number and an address."""
    rows, ids = [(0, 0, s.MARKER, s.ENTRY)], {(): 1}
    for stack in stacks:
        for depth, call in enumerate(stack, 1):
            if stack[:depth] not in ids:
                module, address = call if isinstance(call, tuple) else (1, call)
                rows.append((ids[stack[:depth - 1]], module, s.TABLE, address))
                ids[stack[:depth]] = len(rows)
    return (s.HEADER + s.segment() + s.sync() + s.process(1)
            + b"".join(s.module(number, path) for number, path in enumerate(modules, 1))
            + s.nodes(*rows) + s.sites(1, *[(ids[stack], s.HEAP) for stack in stacks]))


def leaked(*sizes, serial=1):
    """Site n has lost one block of size n."""
    rows = [s.leak(s.DIRECT, site, 1, size, site) for site, size in enumerate(sizes) if size]
    return s.leaks(serial, 1, *rows) + s.scan(serial, 1, 59 * MINUTE)


def residency(heap, overhead, free, tick=59 * MINUTE):
    return s.record(14, 1, 1, tick, heap + overhead + free, heap, heap, overhead, free, 0, 0, 0, 0,
                    0)


def findings(memview, capture, *fields):
    return [tuple(finding[field] for field in fields)
            for finding in report(memview, capture)["findings"]]


def numbered(text):
    return re.findall(r"^ ?\d+\. (\S+)", text, re.MULTILINE)


MIXED = (program((1,), (2,), (3,)) + s.floors(1, 0, MINUTE, {1: rising(1000)})
         + leaked(100, 0, 500_000) + residency(MIB, 3 * MIB, 5 * MIB) + END)


def test_the_largest_cause_comes_first_whatever_its_kind(memview):
    assert findings(memview, MIXED, "kind", "function", "size_bytes") == [
        ("fragmentation", None, 8 * MIB), ("leak", "app+0x3", 500_000),
        ("growth", "app+0x2", 59_000), ("leak", "app+0x1", 100)]


def test_every_output_has_the_same_order(memview, monkeypatch):
    order = ["app", "app+0x3", "app+0x2", "app+0x1"]
    assert numbered(memview("report", "file", capture=MIXED)) == order
    assert numbered(memview("report", "--full", "file", capture=MIXED))[:4] == order
    for limits, guilty in (["--max-leaked=0", "--max-growth=0"], order[1:]), (
            ["--max-leaked=1M", "--max-growth=0"], ["app+0x2"]):
        assert numbered(memview("check", *limits, "file", capture=MIXED, status=1)) == guilty
    # Fontconfig, which the page's pictures need, never frees its configuration.
    monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")
    assert numbered(memview("export", "--format=html", "file", capture=MIXED))[:4] == order


@pytest.mark.parametrize("lost, expected", [
    (59_000, [("leak", 59_000, 60_000)]), (24, [("growth", 0, 60_000), ("leak", 24, 0)])])
def test_growth_is_one_with_a_leak_only_if_that_explains_it(memview, lost, expected):
    capture = program((1,)) + s.floors(1, 0, MINUTE, {0: rising(1000)}) + leaked(lost) + END
    assert findings(memview, capture, "kind", "leaked_bytes", "bytes_per_hour") == expected


@pytest.mark.parametrize("extra", [
    s.process(1, flags=1),
    s.sample(1, 59 * MINUTE - 500, 9 * MIB) + s.state(1, 59 * MINUTE, end=1)],
    ids=["hidden allocator", "freed at the exit"])
def test_free_pages_are_not_always_fragmentation(memview, extra):
    assert findings(memview, program((1,)) + extra + residency(MIB, 0, 8 * MIB) + END) == []


def test_a_running_daemon_comes_before_its_dead_parent(memview):
    capture = (program((1,)) + leaked(9000) + s.process(2, parent=1, origin=1, start=20)
               + s.state(1, 59 * MINUTE, end=1) + s.sites(2, (2, s.HEAP)) + leaked(10, serial=2)
               + END)
    assert findings(memview, capture, "serial", "leaked_bytes") == [(2, 10), (1, 9000)]


def test_the_processes_of_one_program_are_one_finding(memview):
    capture = program((1,)) + b"".join(
        s.process(serial) + s.sites(serial, (2, s.HEAP)) + leaked(10, serial=serial)
        for serial in range(2, 32)) + END
    assert findings(memview, capture, "processes", "leaked_bytes") == [(30, 300)]
    assert "app+0x1 in app (30 processes)" in memview("report", "file", capture=capture)


@pytest.mark.parametrize("sizes, kept, named", [
    ((16, 100, 900), (1, 1, 1), 1), ((16, 900), (20, 0), 1),
    ((64, 64, 64), (20, 0, 0), 9), ((16, 900), (20, 20), 9)],
    ids=["three sizes", "two fates", "a constructor", "too little to tell"])
def test_a_wrapper_is_known_by_what_it_does(memview, sizes, kept, named):
    calls = [s.allocate(site, size) * 20 + s.free(site, size, 0) * (20 - kept[site])
             for site, size in enumerate(sizes)]
    capture = (program(*[(caller + 1, 9) for caller in range(len(sizes))])
               + s.events(1, 5, *calls) + leaked(16) + END)
    assert findings(memview, capture, "function") == [(f"app+0x{named}",)]


def test_a_function_that_does_more_than_allocate_is_no_wrapper(memview):
    stacks = [(caller, line) for caller in (1, 2, 3) for line in (8, 9)]
    calls = [s.allocate(site, 16 << site) for site in range(6)]
    capture = program(*stacks) + s.events(1, 5, *calls) + leaked(16) + END
    assert findings(memview, capture, "function") == [("app+0x8",)]


@pytest.mark.parametrize("path, named", [
    ("/absent/libglib-2.0.so.0", "app+0x1"), ("/usr/lib/absent/libvendor.so.3", "app+0x1"),
    ("/usr/lib/absent/plugin.so", "plugin.so+0x2"), ("/opt/libown.so.1", "libown.so.1+0x2")])
def test_system_libraries_are_passed_over(memview, path, named):
    capture = program((1, (2, 2), (3, 3)), modules=("/absent/app", path, "/absent/libc.so.6"))
    assert findings(memview, capture + leaked(8) + END, "function") == [(named,)]


def test_a_library_is_named_if_the_program_is_not_in_the_stack(memview):
    capture = program(((2, 1), (1, 2), (2, 3)),
                      modules=("/absent/libgio-2.0.so.0", "/absent/libc.so.6"))
    assert findings(memview, capture + leaked(8) + END, "function") == [("libgio-2.0.so.0+0x2",)]


def test_sixty_lines_keep_the_first_finding_and_every_kind_of_warning(memview):
    capture = program(*[((site + 1, 1),) for site in range(40)],
                      modules=[f"/absent/app{number}" for number in range(40)])
    capture += leaked(*range(4000, 0, -100)) + b"".join(
        s.record(11, 5, f"Notice {number}") for number in range(100))
    for serial in range(2, 42):
        capture += (s.process(serial, flags=serial % 2) + s.sites(serial, (2, s.HEAP))
                    + s.events(serial, 9, s.allocate(0, 8))
                    + s.state(serial, 10, lost=1, end=3, code=11))
    capture += s.record(3, 50, 150, 0, 0, 1, "app", "/app", "", "mips", 4, 4096, 0, 65536)
    text = memview("report", "file", capture=capture)
    assert len(text.splitlines()) <= 60 and numbered(text)[:2] == ["app0+0x1", "app1+0x1"]
    for words in ("incomplete", "40 events were lost", "Cannot see this allocator", "were sampled",
                  "killed by signal 11", "Leaks unknown", "Too little history", "more warnings",
                  f"{40 - len(numbered(text))} more findings"):
        assert words in text


LEVEL = s.floors(1, 0, MINUTE, {0: [8] * 60})
HELD = s.events(1, 5, s.allocate(0, 8))


@pytest.mark.parametrize("chunks, words, all_clear", [
    ([HELD, LEVEL, leaked()], "whole memory was not measured", True),
    ([HELD, LEVEL], "no leak scan of app (pid 101) has run", False),
    ([HELD, leaked()], "Too little history", True),
    ([HELD, LEVEL, leaked(), s.process(2)], "to tell whether app (pid 102) grows", True),
    ([HELD, LEVEL, leaked(), s.process(1, flags=1)], "Cannot see this allocator", False),
    ([HELD, LEVEL, leaked(), s.scan(1, 2, 59 * MINUTE + 1, "too large")], "too large", False),
    ([HELD, s.floors(1, 0, MINUTE, {0: rising(8)})], "Who holds the blocks from app+0x1", False),
], ids=range(7))
def test_the_short_report_says_what_it_could_not_see(memview, chunks, words, all_clear):
    text = memview("report", "file", capture=program((1,)) + b"".join(chunks) + END)
    assert words in text and ("found no leak" in text) == all_clear
    assert "memory is level" not in text


def test_what_a_suppression_hid_is_mentioned(memview, tmp_path):
    (tmp_path / "rules").write_text("leak:absent")
    text = memview("report", "--suppressions=rules", "file", capture=MIXED)
    assert "Suppressions hid 488.4 KiB of leaks, and 58.6 KiB/h of growth" in text
