"""Scans, RSS and the heap map in the reports, on streams that are written by hand."""

import pytest

import stream as s
from commands import folded, process_report

OWNER, HELD = "app+0x10;app+0x20", "app+0x10;app+0x30"
ROWS = (s.leak(s.DIRECT, 0, 2, 64, preview=b'a"\x1b[2J\xff'), s.leak(s.INDIRECT, 1, 5, 500, 0),
        s.leak(s.INTERIOR, 1, 1, 9))
SCAN = s.leaks(1, 1, *ROWS[:1]) + s.leaks(1, 1, *ROWS[1:]) + s.scan(1, 1, 2000)


def capture(*chunks):
    return s.opening() + b"".join(chunks) + s.record(10, 9000) + s.END


def test_leaks_are_grouped_under_their_owner(memview):
    process = process_report(memview, capture(SCAN))
    assert process["leaked_bytes"] == 564
    assert process["scan"] == {
        "paused": True, "shortfall": None,
        "seconds": 2, "cause": "request", "pause_seconds": 0.0025, "blocks": 40,
        "direct_bytes": 64, "direct_blocks": 2, "indirect_bytes": 500, "indirect_blocks": 5,
        "interior_bytes": 9, "interior_blocks": 1, "threads_ran": False, "lower_bound": False,
        "estimated": False}
    owner, interior = process["leaks"]
    assert (owner["class"], owner["bytes"], owner["held_bytes"]) == ("direct", 64, 500)
    assert bytes.fromhex(owner["preview"]) == b'a"\x1b[2J\xff'
    assert [frame["function"] for frame in owner["stack"]] == ["app+0x20", "app+0x10"]
    assert [(held["class"], held["blocks"]) for held in owner["holds"]] == [("indirect", 5)]
    assert (interior["class"], interior["preview"]) == ("interior", None)
    assert folded(memview, "leaked", capture=capture(SCAN)) == [f"{OWNER} 64", f"{HELD} 500"]


def test_text_leads_with_leaks_and_escapes_previews(memview):
    text = memview("report", "file", capture=capture(SCAN))
    assert text.splitlines()[2:4] == [" 1. app+0x20",
                                      "    Leaked 564 B in 7 blocks; found by a scan"]
    assert r'"a\"\x1b[2J\xff"' in text and "\x1b" not in text
    full = memview("report", "--full", "file", capture=capture(SCAN))
    assert "Leaked in app (pid 101): 564 B in 7 blocks" in full
    assert "2.5 ms" in full and "\x1b" not in full


@pytest.mark.parametrize("flags, rows, heading, leaked, status", [
    (2, ROWS, "at least 564 B in 7 blocks", 564, 1),
    (6, ROWS, "at least an estimated 564 B in 7 blocks", 564, 1),
    (6, (), "not known", None, 2)])
def test_a_scan_that_lacked_blocks_is_never_an_all_clear(memview, flags, rows, heading, leaked,
                                                         status):
    data = capture(s.leaks(1, 1, *rows), s.scan(1, 1, 2000, flags=flags))
    process = process_report(memview, data)
    assert (process["leaked_bytes"], process["scan"]["lower_bound"]) == (leaked, True)
    assert process["scan"]["estimated"] == (flags == 6)
    assert f"Leaked in app (pid 101): {heading}" in memview("report", "--full", "file",
                                                            capture=data)
    text = memview("report", "file", capture=data)
    assert "did not know every block" in text and "found no leak" not in text
    memview("check", "--max-leaked=0", "file", capture=data, status=status)


def test_a_very_deep_stack_is_cut_in_json(memview):
    chain = [(parent, 0, s.TABLE, parent) for parent in range(1, 4001)]
    data = (s.HEADER + s.segment() + s.sync() + s.process(1)
            + s.nodes((0, 0, s.MARKER, s.ENTRY), *chain) + s.sites(1, (4001, s.HEAP))
            + s.leaks(1, 1, ROWS[0]) + s.scan(1, 1, 5))
    stack = process_report(memview, data)["leaks"][0]["stack"]
    assert (len(stack), stack[-1]["function"]) == (129, "[cut]")


def test_a_refusal_leaves_the_earlier_scan_standing(memview):
    refused = capture(SCAN, s.scan(1, 2, 3000, "a debugger is attached"))
    process = process_report(memview, refused)
    assert (process["leaked_bytes"], process["scan_refusal"]) == (564, "a debugger is attached")
    assert "did not run: a debugger is attached" in memview("report", "file", capture=refused)
    assert process_report(memview, refused, "--to", "2.5")["scan_refusal"] is None
    assert process_report(memview, refused, "--to", "1")["leaked_bytes"] is None


@pytest.mark.parametrize("chunks, leaked", [
    ([SCAN, SCAN], 564),
    ([SCAN, s.scan(1, 2, 3000)], 0),
    ([s.leaks(1, 1, *ROWS)], None),
    ([s.leaks(1, 1, *ROWS), s.record(8, 1500), SCAN, s.sync(2000)], 564),
    ([s.leaks(1, 1, *ROWS), s.scan(1, 2, 3000)], 0),
    ([s.leaks(1, 1, s.leak(7, 0, 1, 8), ROWS[0]), s.scan(1, 1, 2000)], 64),
    ([s.leaks(1, 1, ROWS[1]), s.scan(1, 1, 2000)], 500),
], ids=["repeated", "later", "unfinished", "resent", "other id", "new class", "no owner"])
def test_only_the_latest_whole_scan_counts(memview, chunks, leaked):
    assert process_report(memview, capture(*chunks))["leaked_bytes"] == leaked


def test_rss_is_split_and_mapped(memview):
    cells = {16: 4096, 17: 10, 19: 2048, 1 << 20: 1500}
    parts = [8192, 1 << 20, 4096, 0, 4096, 40960, 4096, 0]
    data = capture(s.heap_map(1, 1, 4096, cells),
                   s.record(14, 1, 1, 2000, sum(parts), 7654, *parts))
    process = process_report(memview, data)
    assert list(process["rss"].values()) == [2, sum(parts), 7654, *parts]
    assert process["heap_map"] == {"cell_bytes": 4096, "runs": [
        {"address": "0x10000", "live_bytes": [4096, 10]},
        {"address": "0x13000", "live_bytes": [2048]},
        {"address": "0x100000000", "live_bytes": [1500]}]}
    text = memview("report", "--full", "file", capture=data)
    assert f" 0 |{' ' * 16}#. +{' ' * 44}|" in text and "100000000 |: " in text
    assert "scattered" in text
    unknown = process_report(memview, capture(s.record(14, 1, 1, 2000, 9000, 100)))
    assert (unknown["rss"]["free_bytes"], unknown["heap_map"]) == (None, None)


@pytest.mark.parametrize("bad", [
    s.leaks(2, 1), s.leaks(1, 2, s.leak(s.DIRECT, 3, 1, 8)),
    s.leaks(1, 2, s.leak(s.INDIRECT, 0, 1, 8, 1 << 32)),
    s.leaks(1, 2, s.leak(s.DIRECT, 0, 1, 8, preview=bytes(33))), s.leaks(1, 2, ROWS[0][:-1]),
    s.heap_map(1, 1, 0, {1: 1}), s.heap_map(1, 1, 4096, {1 << 60: 1}), s.scan(2, 1, 1),
    s.generations(1, 1, (3, 0, 1, 1)), s.floors(1, 0, 0, {0: [1]}), s.floors(1, 0, 1, {3: [1]}),
    s.floors(1, 0, 1, {0: [-1]}), s.floors(1, 0, 1 << 62, {0: [1] * 4}),
    s.chunk(7, s.varints(1, 0, 1, 1 << 30)), s.floors(1, 0, 1, {0: [1, 2], 1: [1]}),
], ids=range(15))
def test_malformed_findings_stop_the_reading(memview, bad):
    text = memview("report", "file", capture=capture(SCAN, bad))
    assert "Reading stopped at byte" in text and "564 B" in text
