"""The time left until the nearest limit, on streams that are written by hand."""

import pytest

import stream as s
from commands import process_report, report

MINUTE, HOUR = 60_000, 3_600_000
MIB = 1 << 20
CGROUP, ADDRESS_SPACE, DESCRIPTORS, THREADS, CGROUP_THREADS, MAPPINGS = range(1, 7)
THREAD_KIND, SOCKET_KIND = 9, 11
UNTRACED, TMPFS, ANONYMOUS, PROFILER = 0, 4, 5, 8


def rising(per_hour):
    return [1 + per_hour * minute // 60 for minute in range(60)]


def grower(serial, per_hour=6 * MIB, kind=s.MAPPING):
    """A process that has 600 MiB of RAM left."""
    return (s.process(serial) + s.record(6, serial, 0, 101, "main", 1) + s.sites(serial, (3, kind))
            + s.floors(serial, 0, MINUTE, {0: rising(per_hour)})
            + s.record(7, serial, HOUR, 0, 0, 0, 0, 600 * MIB))


def limit(serial, kind, room, group=None, tick=HOUR):
    return s.record(16, serial, tick, kind, group, 2 * room, room)


def capture(*chunks):
    return s.opening() + b"".join(chunks) + s.record(10, HOUR) + s.END


def nearest(memview, *chunks, options=()):
    whole = report(memview, capture(*chunks), *options)
    return whole["limit"] and (whole["limit"]["kind"], round(whole["seconds_to_exhaustion"] / 3600))


@pytest.mark.parametrize("site, rate, kind, room, name, hours, words", [
    (s.MAPPING, 6 * MIB, CGROUP, 6000 * MIB, "ram", 100, "the device runs out in"),
    (s.MAPPING, 6 * MIB, DESCRIPTORS, 1, "ram", 100, "the device runs out in"),
    (s.MAPPING, 6 * MIB, CGROUP, 12 * MIB, "cgroup_memory", 2, "12.0 MiB left of 24.0 MiB"),
    (s.MAPPING, 6 * MIB, ADDRESS_SPACE, 30 * MIB, "address_space", 5, "out of address space"),
    (SOCKET_KIND, 120, DESCRIPTORS, 360, "descriptors", 3, "360 left of 720"),
    (THREAD_KIND, 120, THREADS, 480, "threads", 4, "out of threads"),
    (THREAD_KIND, 120, CGROUP_THREADS, 480, "cgroup_threads", 4, "the cgroup of app"),
    (THREAD_KIND, 120, MAPPINGS, 480, "mappings", 2, "vm.max_map_count")])
def test_the_nearest_limit_is_named(memview, site, rate, kind, room, name, hours, words):
    chunks = grower(2, rate, site), limit(2, kind, room)
    assert nearest(memview, *chunks) == (name, hours)
    assert words in memview("report", "file", capture=capture(*chunks))


@pytest.mark.parametrize("other_group, hours", [(7, 5), (8, 10)])
def test_a_group_s_processes_share_its_room(memview, other_group, hours):
    assert nearest(memview, grower(2), limit(2, CGROUP, 60 * MIB, 7), grower(3),
                   limit(3, CGROUP, 60 * MIB, other_group)) == ("cgroup_memory", hours)


def test_the_room_is_that_of_the_range_s_end(memview):
    chunks = grower(2), limit(2, CGROUP, 60 * MIB, 7, 29 * MINUTE), limit(2, CGROUP, 6 * MIB, 7)
    assert nearest(memview, *chunks) == ("cgroup_memory", 1)
    assert nearest(memview, *chunks, options=["--to", "30m"]) == ("cgroup_memory", 10)


@pytest.mark.parametrize("tick, end, code, flags, expected", [
    (HOUR, 1, 0, 0, ("ram", 100)), (HOUR, 3, 15, 0, ("ram", 100)),
    (HOUR, 3, 9, 0, None), (HOUR, 4, None, 1, None), (HOUR - MINUTE, 1, 0, 0, None)])
def test_a_process_that_was_killed_or_is_long_gone_has_none(memview, tick, end, code, flags,
                                                            expected):
    state = s.record(4, 2, tick, 0, 0, 0, 0, 0, 0, end, code, flags)
    anonymous = s.system(0, MINUTE, (ANONYMOUS, 0, "", rising(6144)))
    assert nearest(memview, grower(2), anonymous, state) == expected


@pytest.mark.parametrize("rows, hours", [
    ([(UNTRACED, 102, 6)], 100), ([(ANONYMOUS, 0, 6)], 100), ([(ANONYMOUS, 0, 12)], 50),
    ([(ANONYMOUS, 0, 12), (PROFILER, 0, 6)], 101),
    ([(UNTRACED, 9, 6), (ANONYMOUS, 0, 12), (TMPFS, 0, 12)], 25),
    ([(UNTRACED, 9, 6), (ANONYMOUS, 0, 6), (TMPFS, 0, 6)], 50)])
def test_nothing_is_counted_twice(memview, rows, hours):
    device = s.system(0, MINUTE, *[(kind, pid, "app" if pid else "", rising(mib * 1024))
                                   for kind, pid, mib in rows])
    kind, found = nearest(memview, grower(2), device)
    assert (kind, found) == ("ram", pytest.approx(hours, abs=1))


def test_counts_over_time(memview):
    data = capture(s.sample(1, 500, 0), *[
        s.record(7, 1, second * 1000, 0, 0, 0, 0, 0, 0, second // 2, 1, 4096)
        for second in range(1, 1001)])
    whole = process_report(memview, data)
    assert (whole["descriptor_count"], whole["thread_count"], whole["charged_bytes"]) == (
        500, 1, 4096)
    history = whole["count_history"]
    assert history[0] == {"seconds": 1, "descriptor_count": 0, "thread_count": 1}
    assert history[-1]["descriptor_count"] == 500 and 50 < len(history) <= 100
    assert process_report(memview, data, "--to", "101s")["descriptor_count"] == 50
    assert process_report(memview, s.small_capture())["descriptor_count"] is None
