"""report and export, on streams that are written by hand."""

import fcntl
import json
import threading

import pytest

import stream as s
from commands import MEMVIEW, folded, report


def test_json_has_every_field(memview):
    whole = report(memview, s.small_capture())
    assert [text[:13] for text in whole.pop("caveats")] == ["Leaks unknown", "Too little hi"]
    assert whole == {
        "findings": [],
        "complete": True, "lost_events": 0, "from_seconds": 0, "to_seconds": 4.001, "notices": [],
        "available_bytes": None, "seconds_to_exhaustion": None, "marks": [], "suppressions": [],
        "estimated": False, "missed_processes": 0, "snapshot": None, "profiler_bytes": None,
        "events": [], "approximate": False, "limit": None, "lost_marks": 0,
        "device": {"host": "router", "kernel": None, "os": None, "ram_bytes": None,
                   "page_cache_bytes": None, "slab_bytes": None, "tmpfs_bytes": None,
                   "anonymous_bytes": None, "kernel_bytes": None, "swap_bytes": None,
                   "growers": None},
        "processes": [{
            "pid": 101, "name": "app", "arch": "mipsel", "serial": 1, "parent": None,
            "origin": "start", "executable": "/bin/app", "command": ["app", "-v"], "end": "exit",
            "end_code": 3, "folded_processes": 0, "allocations": 3, "frees": 2, "temporary": 1,
            "allocated_bytes": 5107, "peak_bytes": 5100, "live_bytes": 100, "live_blocks": 1,
            "mapped_bytes": 4096, "leaked_bytes": None, "net_change": False, "lost_events": 0,
            "unmatched_frees": 0, "failed_calls": 0, "untraced_children": 0,
            "hidden_allocator": False, "complete_stack_share": 1, "guessed_stack_share": 0,
            "stack_breaks": [], "scan": None, "scan_refusal": None, "leaks": [], "rss": None,
            "heap_map": None, "growth_bytes_per_hour": None, "growers": [], "generations": [],
            "oom_killed": False, "traced": True, "cpu": 0, "began_late": False,
            "inspected": False, "attached": False, "lacks_old_blocks": False,
            "pool_bytes": 0, "pool_blocks": 0, "pins": [],
            "paused": False, "sampling": None, "uncertain_bytes": None, "balance": None,
            "count_growers": [], "growth_is_added": True, "charged_bytes": None,
            "descriptor_count": None, "thread_count": None, "count_history": [],
            "held_threads": 0, "descriptors": 0,
            "descriptors_by_kind": dict.fromkeys([
                "file", "socket", "pipe", "dma_buf", "device", "memory_file", "event_source",
                "other_descriptor"], 0),
            "threads": [{"tid": 101, "name": "main", "count": 1, "allocations": 3}]}]}


@pytest.mark.parametrize("metric, options, values", [
    ("peak", [], {0x20: 100, 0x30: 5000}),
    ("peak", ["--from", "3.5"], {0x20: 100}),
    ("live", [], {0x20: 100}),
    ("live", ["--from", "1.5", "--to", "2500ms"], {0x30: 5000}),
    ("live", ["--from", "2.5"], {}),
    ("allocated", ["--to", "2"], {0x20: 100}),
    ("allocations", ["--pid", "101"], {0x20: 1, 0x30: 2}),
    ("temporary", [], {0x30: 1}),
    ("mapped", [], {0x30: 4096}),
])
def test_folded_metrics(memview, metric, options, values):
    assert folded(memview, metric, *options) == [
        f"app+0x10;app+{address:#x} {value}" for address, value in values.items()]


def test_cut_guessed_and_missing_stacks(memview):
    capture = (s.HEADER + s.segment() + s.sync() + s.module(1, "/absent/a")
               + s.module(2, "/absent/b") + s.process(1)
               + s.nodes((0, 0, s.MARKER, s.ENTRY), (0, 0, s.MARKER, s.NO_CALLER),
                         (0, 0, s.MARKER, s.NOT_RECORDED), (1, 1, s.TABLE, 1), (2, 1, s.TABLE, 2),
                         (4, 0, s.MARKER, s.TABLE_FULL), (4, 1, s.SCAN, 3), (7, 2, s.TABLE, 4))
               + s.sites(1, *[(node, s.HEAP) for node in (4, 5, 6, 3, 8)])
               + s.events(1, 10, *[s.allocate(site, site + 1) for site in range(5)]) + s.END)
    assert folded(memview, "live", capture=capture) == [
        "[cut];a+0x2 2", "[unknown] 4", "a+0x1 1", "a+0x1;[cut] 3", "a+0x1;a+0x3;b+0x4 5"]
    process, = report(memview, capture)["processes"]
    assert (process["complete_stack_share"], process["guessed_stack_share"]) == (0.2, 0.2)
    assert process["stack_breaks"] == [{"module": "/absent/a", "allocations": 1},
                                       {"module": "/absent/b", "allocations": 1}]
    text = memview("report", "--full", "file", capture=capture)
    assert "a+0x3  [guessed]" in text and "Stacks break in  /absent/a (20.0%)" in text


def test_late_join_widens_a_range_to_the_totals(memview):
    capture = (s.HEADER + s.segment(tick=5000) + s.process(1) + s.nodes((0, 0, s.MARKER, s.ENTRY))
               + s.state(1, 5000, peak=80, peak_tick=900) + s.totals(1, 5000, 1, 10, 8)
               + s.sync(5000) + s.events(1, 6000, s.allocate(0, 1), s.free(0, 8, 5500)) + s.END)
    early = report(memview, capture, "--from", "1", "--to", "2")
    assert (early["from_seconds"], early["to_seconds"]) == (0, 5.001)
    assert early["processes"][0]["live_bytes"] == 80
    assert report(memview, capture, "--from", "5.5")["processes"][0]["live_bytes"] == 1
    assert "widened" in memview("report", "--from", "1", "file", capture=capture)


def test_folded_process_counts_only_in_the_first_segment(memview):
    def part(tick, serial):
        return (s.segment(tick=tick) + s.nodes((0, 0, s.MARKER, s.ENTRY))
                + s.process(serial, folded=5) + s.totals(serial, tick, 1, tick, 8) + s.sync(tick))
    found = report(memview, s.HEADER + part(10, 1) + part(20, 1) + part(30, 2) + s.END)
    assert [(p["folded_processes"], p["allocations"]) for p in found["processes"]] == [(5, 10)]
    assert found["complete"]


def test_another_collectors_ids_are_not_mixed_in(memview):
    found = report(memview, s.opening() + s.events(1, 5, s.allocate(0, 8)) + s.segment(collector=8)
                   + s.events(1, 9, s.allocate(0, 8)) + s.END)
    assert (found["complete"], found["processes"][0]["allocations"]) == (False, 1)
    assert "another collector" in found["notices"][0]


@pytest.mark.parametrize("capture, words", [
    (s.small_capture()[:-3], "incomplete"),
    (s.small_capture() + b"\x04", "incomplete"),
    (s.opening() + s.state(1, 5, lost=1234) + s.END, "1,234 events were lost"),
    (s.opening() + s.process(1, flags=1) + s.END, "Cannot see this allocator"),
    (s.opening() + s.record(11, 5, "The disk is full") + s.END, "The disk is full"),
    (s.HEADER + s.segment() + s.sync() + s.END, "No process was traced"),
], ids=["cut", "trailing", "loss", "hidden", "notice", "empty"])
def test_text_report_says_what_is_wrong(memview, capture, words):
    assert words in memview("report", "file", capture=capture)
    assert words not in memview("report", "file")


def test_names_stay_text(memview):
    name = b'a;b\n\x1b[2J\x1f"\\\xff\xe2\x80\xae%s'
    capture = s.opening(name, b"/absent/" + name) + s.events(1, 5, s.allocate(0, 8)) + s.END
    assert report(memview, capture)["processes"][0]["name"] == name.decode(errors="replace")
    line, = folded(memview, "live", capture=capture)
    assert line.count(";") == 1 and line.isprintable()
    assert memview("report", "--full", "file", capture=capture).replace("\n", "").isprintable()


def test_reads_a_pipe(memview):
    assert memview("report", "/dev/stdin", input=s.small_capture()) == memview("report", "file")


def test_waits_for_a_collector_that_is_finishing(memview, tmp_path):
    with open(tmp_path / "growing", "wb", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.write(s.opening())
        threading.Timer(0.2, file.write, [s.END]).start()
        assert json.loads(memview("report", "--json", "growing"))["complete"]


EXPORT = ["export", "--format", "folded"]


@pytest.mark.parametrize("arguments, words", [
    (["report"], "one capture file"),
    (["report", "absent"], "No such file"),
    (["report", "."], "Is a directory"),
    (["report", "/dev/null"], "empty"),
    (["report", MEMVIEW], "not a memtrace capture"),
    (["report", "--colour", "file"], "--colour"),
    (["report", "--pid", "5", "file"], "no process with pid 5"),
    (["report", "--pid", "-1", "file"], "process id"),
    (["report", "--from", "nan", "file"], "needs a time"),
    (["report", "--to", "1e99", "file"], "needs a time"),
    (["report", "--from", "2", "--to", "1", "file"], "range is empty"),
    (["report", "--from", "9", "file"], "past the end"),
    (["report", "--sysroot", "absent", "file"], "needs a folder"),
    (["reprot", "file"], "Unknown command"),
    (["export", "file"], "--format"),
    (["export", "--format", "pdf", "file"], "Unknown format"),
    ([*EXPORT, "--metric", "speed", "file"], "Unknown metric"),
    ([*EXPORT, "-o", "absent/out", "file"], "Could not write"),
    ([*EXPORT, "-o", "/dev/full", "file"], "No space"),
    ([*EXPORT, "-o", "./file", "file"], "the capture itself"),
    (["record", "-o", "out"], "--connect"),
    (["record", "--connect", "127.0.0.1:99999", "-o", "out"], "not an address"),
    (["run"], "COMMAND"),
    (["file"], "window"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_input_gets_one_line(memview, arguments, words):
    message, = memview(*arguments, status=2).splitlines()
    assert message.startswith("memview: ") and words in message


def test_help_and_version(memview):
    assert memview("--version").startswith("memview 0.")
    assert "record" in memview("--help") and "--metric" in memview("export", "--help")
