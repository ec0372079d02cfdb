"""MEMTRACE_SAMPLE, the sample that the collector keeps at its memory cap, and pausing."""

import math

import pytest

pytestmark = pytest.mark.on("native", "board", "armel", "mips")

FUNCTIONS = ["keep_small", "keep_large", "zeroed_and_freed", "overlapping", "resized"]


def is_near(estimate, truth, gap):
    """Within five standard deviations, which a fair sample misses once in a million runs."""
    return abs(estimate - truth) <= 5 * math.sqrt(truth * gap)


@pytest.mark.on("native", "armel", "mips")
def test_estimates_converge_on_the_full_trace(target):
    command = [target.compile("mixture.c"), "sizes"]
    full = target.trace(command).check().capture
    for gap in 64 << 10, 1 << 10:
        sampled = target.trace(command, {"MEMTRACE_SAMPLE": gap}).check().capture
        process = sampled.process()
        assert sampled.report["estimated"] and process["sampling"]["bytes"] == gap
        assert process["unmatched_frees"] == 0 and process["scan"]["estimated"]
        assert sampled.under("mapped", "mapped") == 65536
        for function in FUNCTIONS:
            for metric in "allocated", "live":
                assert is_near(sampled.under(function, metric), full.under(function, metric), gap)
        assert is_near(sampled.under("keep_small", "allocations") * 24, 400_000 * 24, gap)
        assert is_near(sampled.under("zeroed_and_freed", "temporary") * 100, 200_000 * 100, gap)
        assert sampled.under("overlapping", "temporary") <= gap // 9 + 1  # The last one is.


@pytest.mark.parametrize("setting, gap", [
    ({"MEMTRACE_SAMPLE": "2k"}, 2048), ({"MEMTRACE_MEMORY": "4M"}, None)], ids=["shim", "cap"])
@pytest.mark.on("native")
def test_child_inherits_the_sample(target, setting, gap):
    capture = target.trace([target.compile("mixture.c"), "forks"], setting).check().capture
    assert capture.report["lost_events"] == 0
    for origin, truth in ("start", 400_000 * 24), ("fork", 200_000 * 24):
        process = capture.process(origin=origin)
        assert is_near(process["live_bytes"], truth, gap or process["sampling"]["bytes"])


@pytest.mark.costly_on("board")
def test_at_its_cap_the_collector_samples_only_the_busiest_stacks(target):
    done = target.trace([target.compile("mixture.c"), "sizes"], {"MEMTRACE_MEMORY": "3M"})
    capture = done.check().capture
    process = capture.process()
    assert (capture.report["complete"], capture.report["lost_events"]) == (True, 0)
    assert process["sampling"]["cause"] == "memory_cap"
    assert is_near(capture.under("keep_small", "live"), 400_000 * 24, process["sampling"]["bytes"])
    assert capture.under("keep_few", "live") == 700
    assert capture.under("zeroed_and_freed", "allocations") == 200_000
    assert "memory limit" in capture.view("report") and process["scan"]["estimated"]


@pytest.mark.on("native")
@pytest.mark.parametrize("linking", ["-pie", "-no-pie"])
def test_a_pause_drops_only_the_stacks(target, linking):
    program = target.compile("mixture.c", linking, name=f"mixture{linking}")
    capture = target.trace([program, "pause"]).check().capture
    assert capture.under("main;keep_few", "live") == 700
    assert capture.under("keep_large", "live") == 0
    assert capture.under("main;resized", "live") == 2500 * 4096
    assert capture.process()["live_bytes"] == 700 + 1_000_000 + 2500 * 4096
