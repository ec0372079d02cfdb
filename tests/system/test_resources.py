"""Threads, descriptors, System V segments and the break, each under the stack that made it."""

import pytest

UNIT_BYTES = 64 << 10
# With these, glibc's headers lead calls to other symbols.
VARIANTS = ["-D_FILE_OFFSET_BITS=64", "-D_TIME_BITS=64", "-D_FORTIFY_SOURCE=2"]


def held(capture, metric, names, *options):
    return {name: capture.under(name, metric, *options) for name in names}


@pytest.fixture(params=["plain", "variants"])
def holdings(target, request):
    return target.compile("holdings.c", *(VARIANTS if request.param == "variants" else []))


def test_threads_count_until_they_have_ended_and_been_joined_or_detached(target, holdings):
    capture = target.trace_unchanged([holdings, "threads"]).check().capture
    expected = {"never_join": 6, "pile_up": 3, "supply_stack": 1, "tidy_threads": 0,
                "fail_to_start": 0}
    assert held(capture, "threads", expected) == expected
    process = capture.process()
    assert (process["held_threads"], process["mapped_bytes"], process["lost_events"]) == (10, 0, 0)
    assert capture.under("work", "live") == 2300
    assert not [stack for stack in capture.folded("live") if "run_posix" in stack]


def test_descriptors_have_their_stacks(target, holdings):
    capture = target.trace_unchanged([holdings, "descriptors"]).check().capture
    expected = {"open_files": 3, "open_sockets": 3, "open_others": 5, "copy": 3, "receive": 2,
                "close_in_vfork_child": 0, "tidy_descriptors": 0}
    assert held(capture, "descriptors", expected, "--pid", capture.processes[0]["pid"]) == expected
    process = capture.processes[0]
    assert (process["mapped_bytes"], process["lost_events"]) == (0, 0)
    kinds = process["descriptors_by_kind"]
    assert [kinds[kind] for kind in ("socket", "event_source", "other_descriptor")] == [6, 2, 0]
    assert sum(kinds.values()) == process["descriptors"]


def test_proc_tells_of_descriptors_that_pass_no_hook(target):
    program = target.compile("holdings.c")
    before = target.trace([program, "nothing"]).check().capture.process()
    capture = target.trace([program, "evade"]).check().capture
    after = capture.process()
    assert capture.under("evade_hooks", "descriptors") == 0
    assert after["descriptors"] - before["descriptors"] == 300
    assert after["descriptors_by_kind"]["file"] - before["descriptors_by_kind"]["file"] == 300
    for figure in "allocations", "live_bytes", "peak_bytes":
        assert after[figure] == before[figure]


def test_a_segment_counts_once_until_it_is_detached_and_removed(target, holdings):
    done = target.trace([holdings, "segments"]).check()
    capture = done.capture
    target.run([holdings, "remove", *done.stdout.split()]).check()
    expected = {"make_segment": (1 + 2) * UNIT_BYTES, "attach": (4 + 8) * UNIT_BYTES}
    assert held(capture, "mapped", expected) == expected
    assert capture.process()["mapped_bytes"] == 15 * UNIT_BYTES


@pytest.mark.on("glibc")  # musl refuses to move the break.
def test_the_break_counts_without_the_allocators_part(target):
    capture = target.trace([target.compile("holdings.c"), "break"]).check().capture
    assert capture.under("take_break", "mapped") == capture.process()["mapped_bytes"] == 42_000
    assert capture.process()["live_bytes"] == 1_000_000


def test_a_forked_child_keeps_only_what_it_has(target):
    capture = target.trace([target.compile("holdings.c"), "fork"]).check().capture
    parent, child = capture.process(origin="start"), capture.process(origin="fork")
    assert (parent["held_threads"], child["held_threads"]) == (3, 0)
    assert (parent["mapped_bytes"], child["mapped_bytes"]) == (2 * UNIT_BYTES, 2 * UNIT_BYTES)
    names = "open_sockets", "open_in_child"
    assert [list(held(capture, "descriptors", names, "--pid", process["pid"]).values())
            for process in (parent, child)] == [[3, 0], [2, 1]]
