"""Snapshots, deaths, the whole device and estimates, on streams that are written by hand."""

import pytest

import stream as s
from commands import process_report, report

MINUTE = 60_000
END_TICK = 64 * MINUTE
PROCESS, AVAILABLE, PAGE_CACHE, SLAB, TMPFS, ANONYMOUS, KERNEL, SWAP, PROFILER = range(9)
RISING = [1000 + 10 * minute for minute in range(64)]
LEVEL = [2000] * 64
RATE = 10 * 1024 * 60
BEGINNING = s.HEADER + s.segment() + s.sync()


def snapshot(floors: list[int], live: int) -> bytes:
    """Killed for lack of memory, with a small leak at app+0x30 and the rest at app+0x20."""
    return (s.HEADER
            + s.record(1, 7, END_TICK, 1_800_000_000_000, "router", "4.14.1", 64 << 20, "1",
                       "OpenWrt\x1b 23", 3)
            + s.opening()[len(BEGINNING):] + s.totals(1, END_TICK, 3, 1, live)
            + s.floors(1, 0, MINUTE, {0: floors})
            + s.leaks(1, 1, s.leak(s.DIRECT, 1, 1, 24)) + s.scan(1, 1, END_TICK - 9)
            + s.record(4, 1, END_TICK, live, END_TICK, 0, 0, 0, 0, 3, 9, 1)
            + s.sync(END_TICK) + s.END)


@pytest.mark.parametrize("floors", [RISING, LEVEL], ids=["grower", "no-grower"])
def test_a_snapshot_says_what_happened_and_names_the_culprit_first(memview, floors):
    text = memview("report", "file", capture=snapshot(floors, floors[-1]))
    assert "snapshot, taken at 1:04:00 (2027-01-15T08:00:00Z by the device’s clock) because" in text
    assert "kernel 4.14.1, 64.0 MiB of RAM" in text and "\x1b" not in text
    assert "OOM killer ended app (pid 101) at 1:04:00" in text
    assert text.index("app+0x20") < text.index("app+0x30")


def test_a_snapshot_in_json(memview):
    whole = report(memview, snapshot(RISING, RISING[-1]))
    assert whole["snapshot"] == {"reason": "death", "seconds": 3840, "time": "2027-01-15T08:00:00Z"}
    assert (whole["device"]["kernel"], whole["device"]["ram_bytes"]) == ("4.14.1", 64 << 20)
    assert whole["processes"][0]["oom_killed"] and whole["complete"]


@pytest.mark.parametrize("row, kind, words", [
    ((PROCESS, 88, "dnsmasq", RISING), "process", "dnsmasq (pid 88), which is not traced"),
    ((PROCESS, 88, "dnsmasq", [0] * 20 + RISING[20:]), "process", "since 21:00"),
    ((SLAB, 0, "", RISING), "slab", "slab that the kernel cannot reclaim"),
    ((TMPFS, 0, "", RISING), "tmpfs", "files in tmpfs"),
    ((ANONYMOUS, 0, "", RISING), "anonymous", "all processes together"),
], ids=["process", "late-process", "slab", "tmpfs", "anonymous"])
def test_who_grows_when_nothing_is_traced(memview, row, kind, words):
    capture = BEGINNING + s.system(
        0, MINUTE, (PROCESS, 1, "init", LEVEL), (PAGE_CACHE, 0, "", RISING), row,
        (AVAILABLE, 0, "", [1000] * 64), (PROFILER, 0, "", [200] * 64), (99, 0, "", RISING)) + s.END
    whole = report(memview, capture)
    assert [(entry["kind"], entry["bytes_per_hour"]) for entry in whole["device"]["growers"]] == [
        (kind, RATE)]
    assert whole["seconds_to_exhaustion"] == 2 * 3600
    text = memview("report", "file", capture=capture)
    assert words in text and "200.0 KiB more without memtrace" in text and "static" not in text


def test_growth_is_counted_once_and_only_while_it_goes_on(memview):
    capture = (s.opening() + s.floors(1, 0, MINUTE, {0: [1024 * value for value in RISING]})
               + s.system(0, MINUTE, (PROCESS, 101, "app", RISING), (ANONYMOUS, 0, "", RISING),
                          (PROCESS, 5, "gone", RISING[:40] + [0] * 24), (PROFILER, 0, "", RISING),
                          (PROCESS, 6, "memtraced", RISING))
               + s.record(7, 1, END_TICK, 0, 0, 0, 0, RATE, 2 * RATE) + s.END)
    whole = report(memview, capture)
    assert [(entry["name"], entry["serial"], entry["ended"])
            for entry in whole["device"]["growers"]] == [("app", 1, False), ("gone", None, True)]
    assert whole["seconds_to_exhaustion"] == 3 * 3600


@pytest.mark.parametrize("capped, cause, words", [
    (0, "request", "one in every 64.0 KiB on average, as MEMTRACE_SAMPLE asked"),
    (2500, "memory_cap", "reached its memory cap at 2.5 s"),
])
def test_estimates_say_since_when_and_why(memview, capped, cause, words):
    capture = (s.opening()
               + s.record(3, 1, 101, 0, 0, 1, "app", "/app", "", "mips", 4, 4096, 0, 65536, 0,
                          capped)
               + s.events(1, 3000, s.varints(640 << 3 | 7), s.allocate(0, 100)) + s.END)
    process = process_report(memview, capture)
    assert process["sampling"] == {"cause": cause, "since_seconds": (capped or 1) / 1000,
                                   "bytes": 65536}
    assert process["live_bytes"] == 250 and report(memview, capture)["estimated"]
    assert words in memview("report", "file", capture=capture)


def test_a_pause_does_not_count_as_broken_stacks(memview):
    def state(tick, flags):
        return s.record(4, 1, tick, 0, 0, 0, 0, 0, 0, 0, None, flags)

    capture = (s.opening() + s.table(3, (1, 3, 1, 0, 0, s.HEAP))
               + s.events(1, 500, s.allocate(0, 8)) + state(1000, 2)
               + s.events(1, 1500, s.allocate(3, 8)) + state(2000, 0) + s.record(10, 4000) + s.END)
    process = process_report(memview, capture)
    assert (process["paused"], process["complete_stack_share"]) == (True, 1)
    assert not process_report(memview, capture, "--from", "3")["paused"]


@pytest.mark.parametrize("folded, missed", [(4, 0), (5, 1), (9, 5)])
def test_processes_that_came_and_went_while_the_link_was_down(memview, folded, missed):
    """Three were folded before the viewer came, and a fourth that it knew has been since."""
    capture = (s.HEADER + s.segment() + s.process(1) + s.process(2, folded=3) + s.process(3)
               + s.sync() + s.segment(tick=900) + s.process(1) + s.process(2, folded=3)
               + s.process(20, folded=folded - 3) + s.sync(900) + s.END)
    whole = report(memview, capture)
    assert (whole["complete"], whole["missed_processes"], len(whole["notices"])) == (
        not missed, missed, bool(missed))
    text = memview("report", "file", capture=capture)
    assert ("while the link was down" in text) == bool(missed) and "cut off" not in text


def test_a_pool_s_blocks_are_ranked_but_are_no_further_memory(memview):
    capture = (s.opening() + s.table(3, (1, 3, 1, 4 << 1, 0, 2))
               + s.events(1, 500, s.allocate(0, 900), s.allocate(3, 48), s.allocate(3, 16))
               + s.events(1, 600, s.free(3, 16, 100)) + s.floors(1, 0, MINUTE, {3: RISING})
               + s.record(7, 1, END_TICK, 0, 0, 0, 0, 4096) + s.END)
    whole = report(memview, capture)
    process = whole["processes"][0]
    assert [process[name] for name in ("pool_bytes", "pool_blocks", "peak_bytes")] == [48, 1, 900]
    assert [grower["kind"] for grower in process["growers"]] == ["pool"]
    assert whole["seconds_to_exhaustion"] is None
    assert "In Pools: 48 B" in memview("report", "--full", "file", capture=capture)
