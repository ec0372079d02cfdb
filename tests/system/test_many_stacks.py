"""More stacks than there is room for, and stacks that are deeper than the walk."""

import pytest

from hazards import REAL_KERNEL, exact

pytestmark = pytest.mark.on(*REAL_KERNEL)

CUT = "kept only their innermost frames"


def trace(target, env, *arguments):
    command = [target.compile("branches.c"), *arguments]
    return exact(target.trace(command, {"MEMTRACE_SCAN": "off", **env}, timeout=120).check())


def test_stacks_stay_whole_while_there_is_room(target):
    capture = trace(target, {}, "spread", 8, 5000)
    assert capture.process()["complete_stack_share"] == 1
    assert CUT not in capture.view("report")


@pytest.mark.parametrize("nodes", [64, 1000])
def test_full_tree_keeps_inner_frames(target, nodes):
    capture = trace(target, {"MEMTRACE_NODES": nodes}, "spread", 12, 5000)
    assert capture.under("grow_list", "live") == 5000 * 64
    assert CUT in capture.view("report")


@pytest.mark.on("native", "board armhf")  # These two take minutes on the mipsel board.
@pytest.mark.costly_on("board")
def test_full_collector_cuts_stacks_and_samples_blocks(target):
    capture = trace(target, {"MEMTRACE_MEMORY": "6M"}, "spread", 16, 400_000)
    assert capture.under("choose;grow_list", "live") == pytest.approx(400_000 * 64, rel=0.1)
    assert CUT in capture.view("report")


@pytest.mark.on("native", "board armhf")
@pytest.mark.costly_on("board")
def test_blocks_that_no_site_has_many_of_are_sampled(target):
    capture = trace(target, {"MEMTRACE_MEMORY": "6M"}, "spread", 13, 400_000)
    assert capture.under("grow_list", "live") == pytest.approx(400_000 * 64, rel=0.1)


@pytest.mark.on("native glibc")
@pytest.mark.waits
def test_recursion_is_named_beyond_the_depth_of_the_walk(target):
    capture = trace(target, {"MEMTRACE_DEPTH": 64}, "descend", 1300)
    grower = capture.process()["growers"][0]
    assert (grower["kind"], grower["stack"][0]["function"]) == ("stack", "descend")
    assert grower["bytes"] == pytest.approx(1300 * 1024, rel=0.1)
    assert len(capture.folded("allocations")) <= 64
