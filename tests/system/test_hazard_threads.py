"""Threads and signals that catch a hook at a bad moment."""

import pytest

from hazards import (REAL_KERNEL, build, exact, figure, library, need_root, plugin, unchanged,
                     unchanged_in, with_library)

pytestmark = [pytest.mark.on(*REAL_KERNEL), pytest.mark.unsanitized]

TICKS = 300


@pytest.fixture
def program(target):
    return build(target, "threads.c")


def timer_microseconds(target):
    return 1000 if target.kind == "board" else 100


def without_locks(target, command):
    """libc's malloc must not be left halfway. This one may."""
    return with_library(target, command, library(target, "bump.c"), False).capture


def test_short_threads_allocate_while_they_exit(target, program):
    count = 1000 if target.kind == "board" else 10_000
    capture = exact(unchanged(target, [program, "short-threads", count]))
    assert capture.under("while_exiting", "allocations") == 4 * count
    blocks_kib = 4 * count * 32 // 1024
    assert figure(target, "growth") < blocks_kib + 512


def test_timer_handler_maps(target, program):
    capture = unchanged(target, [program, "timer-maps", timer_microseconds(target)]).capture
    recorded = capture.under("map_in_handler", "mapped") // 4096
    assert recorded + capture.report["lost_events"] == TICKS
    assert capture.report["lost_events"] > 0
    assert capture.under("timer_maps;churn", "allocations") == figure(target, "rounds")
    assert capture.under("timer_maps", "live") == 1000


def test_timer_handler_jumps_out(target, program):
    capture = without_locks(target, [program, "timer-jumps", timer_microseconds(target)])
    assert capture.under("call_hooks_at_depth;afterwards", "live") == 1000
    assert 0 < capture.report["lost_events"] <= 2 * TICKS


def test_crowd_on_one_cpu(target, program):
    capture = exact(unchanged_in(target, "one-cpu", [program, "crowd", 32, 5000, 0]))
    assert (capture.under("work", "allocations"), capture.under("work", "live")) == (160_000, 0)


def test_real_time_thread_on_one_cpu(target, program):
    need_root(target)
    capture = exact(unchanged_in(target, "one-cpu", [program, "crowd", 4, 25_000, 80_000]))
    assert (capture.under("work", "allocations"), capture.under("work", "live")) == (180_000, 0)


def test_thread_is_cancelled_in_a_hook(target, program):
    capture = without_locks(target, [program, "cancel-anywhere"])
    assert capture.under("cancel_anywhere;work", "allocations") == 40_000
    assert capture.under("cancel_anywhere;afterwards", "live") == 1000
    assert capture.report["lost_events"] <= 40


def test_hooks_are_no_cancellation_points(target, program):
    capture = exact(unchanged(target, [program, "cancel-pending", plugin(target)]))
    assert capture.under("plugin_allocate", "allocations") == 1


def test_plugin_is_found_after_the_main_thread_has_left(target, program):
    capture = exact(unchanged(target, [program, "main-leaves", plugin(target)]))
    assert capture.under("outlive_main;plugin_allocate", "live") == 40
