"""Paths, referrers and retained bytes, on streams that are written by hand."""

import json

import pytest

import stream as s
from commands import folded, process_report

OWNER, HELD = "app+0x10;app+0x20", "app+0x10;app+0x30"
SCAN = s.scan(1, 1, 2000, holders_flags=1)


def capture(*chunks):
    return s.opening() + b"".join(chunks) + s.record(10, 9000) + s.END


def holders(memview, function, data):
    text = memview("why", "--json", function, "file", capture=data)
    return json.loads(text)["functions"][0]["holders"]


def test_paths_and_retained_bytes(memview):
    data = capture(s.held_scan())
    found = holders(memview, "app+0x30", data)
    assert [(path["bytes"], [step["text"] for step in path["steps"]])
            for path in found["paths"]] == [
        (800, ["app+0x9000", "a list from app+0x20", "blocks from app+0x30"]),
        (200, ["the stack of thread 101", "blocks from app+0x30"])]
    assert found["paths"][0]["steps"][2]["offset"] == 4
    assert [(row["kind"], row["share"]) for row in found["referrers"]] == [
        ("blocks", 0.9), ("stack", 0.2)]
    assert folded(memview, "retained", capture=data) == [f"{OWNER} 880", f"{HELD} 1000"]
    assert holders(memview, "app+0x10", data)["retained_bytes"] == 1080
    text = memview("why", "app+0x30", "file", capture=data)
    assert r'"a\"\x1b"' in text and "\x1b" not in text


def test_a_program_that_cleans_up_at_its_exit_keeps_its_holders(memview):
    data = capture(s.held_scan(), s.record(13, 1, 2, 3000, 2, None, 0, 0, 0, 0, 1, 3000))
    assert holders(memview, "app+0x30", data)["seconds"] == 2
    assert folded(memview, "retained", capture=data) == [f"{OWNER} 880", f"{HELD} 1000"]


@pytest.mark.parametrize("flags, words", [
    (1 | 2 | 4, "only some of the blocks"), (1 | 4, "would free at least"),
    (1 | 8, "these bytes are estimates"), (1 | 16, "from an earlier scan")])
def test_what_is_missing_is_said(memview, flags, words):
    assert words in memview("why", "app+0x30", "file", capture=capture(s.held_scan(flags)))


@pytest.mark.parametrize("chunks, function, words", [
    (b"", "*", "No leak scan has run"),
    (s.scan(1, 1, 2000), "*", "did not look for holders"),
    (s.scan(1, 1, 2000, holders_flags=16), "*", "too little memory"),
    (s.held_scan(), "absent", "has no blocks from")])
def test_no_answer_is_an_error(memview, chunks, function, words):
    assert words in memview("why", function, "file", capture=capture(chunks), status=2)


def test_rows_and_links_of_a_later_version_are_left_out(memview):
    rows = s.holders(1, 1, (99, 1, 2), (1, 1, 0, 0, 0, 1, 8, 0x9000, 0, 1, 77),
                     (1, 2, 1, 42, 0, 1, 8, 0, 0, 0), (1, 3, 2, 7, 0, 1, 8, 0, 0, 0))
    assert holders(memview, "app+0x20", capture(rows, SCAN))["bytes"] == 8


@pytest.mark.parametrize("row", [
    (1, 1, 1, 7, 0, 1, 8, 0, 0, 0), (1, 1, 0, 7, 0, 1, 8, 0, 0, 0), (1, 1, 0, 0, 9, 1, 8, 0, 0, 0),
    (1, 1, 0, 0, 0, 1, 8, 0, 0, 5), (6, 0, 9, 1, 1), (2, 0, 0, 0, 33, *[0] * 33), (4, 0)])
def test_a_bad_row_is_damage(memview, row):
    data = capture(s.holders(1, 1, row), SCAN)
    report = json.loads(memview("report", "--json", "file", capture=data))
    assert not report["complete"] and report["processes"][0]["scan"] is None


def test_cycles_and_pins(memview):
    data = capture(s.leaks(1, 1, s.leak(s.DIRECT, 0, 3, 30), s.leak(s.INDIRECT, 1, 3, 60, 0)),
                   s.holders(1, 1, (8, 1, 0, 3, 0), (8, 0, 1, 3, 0)), SCAN,
                   s.holders(1, 1, (5, 1, 0, 2, 50000), kind=22),
                   s.record(14, 1, 1, 2000, 90000, 90))
    process = process_report(memview, data)
    cycle = process["leaks"][0]["cycle"]
    assert cycle["count"] == 3
    assert [step["name"] for step in cycle["steps"]] == ["app+0x20", "app+0x30"]
    assert [(pin["pinned_bytes"], pin["stack"][0]["function"]) for pin in process["pins"]] == [
        (50000, "app+0x30")]
    assert folded(memview, "retained", capture=data) == [f"{OWNER} 90", f"{HELD} 60"]
