"""Programs whose figures are known, on every ABI."""

import pytest


def fields(process, *names):
    return tuple(process[name] for name in names)


@pytest.mark.unshared
def test_every_metric_is_exact(target):
    program = target.compile("known.c")
    done = target.trace([program, "an argument"])
    assert (done.status, done.stdout, done.stderr) == (5, "", "")
    capture = done.capture
    assert (capture.report["complete"], capture.report["lost_events"]) == (True, 0)

    expected = {
        "name": "known", "arch": target.arch, "origin": "start", "end": "exit",
        "end_code": None if target.libc == "musl" else 5,  # musl has no on_exit() to tell it.
        "allocations": 1115, "frees": 1014, "allocated_bytes": 2_117_400, "temporary": 1005,
        "peak_bytes": 2_002_400, "live_bytes": 7400, "live_blocks": 101, "mapped_bytes": 5 << 16,
        "unmatched_frees": 0, "failed_calls": 0, "hidden_allocator": False,
        "complete_stack_share": 1, "guessed_stack_share": 0,
    }
    process = capture.process()
    assert {name: process[name] for name in expected} == expected
    assert process["command"][-2:] == [str(program), "an argument"]

    for metric, by_function in {
        "allocations": {"hoard": 100, "churn": 1000, "spike": 10, "grow": 5},
        "allocated": {"hoard": 2400, "churn": 100_000, "spike": 2_000_000, "grow": 15_000},
        "temporary": {"churn": 1000, "spike": 1, "grow": 4},
        "peak": {"hoard": 2400, "spike": 2_000_000},
        "live": {"hoard": 2400, "grow": 5000},
        "mapped": {"map": 5 << 16},
    }.items():
        found = {name: capture.under(f"main;{name}", metric) for name in by_function}
        assert found == by_function, metric
        assert sum(capture.folded(metric).values()) == sum(by_function.values()), metric


def test_threads_have_their_names_and_counts(target):
    done = target.trace([target.compile("threads.c")]).check()
    process = done.capture.process()
    workers = {thread["name"]: thread["allocations"] for thread in process["threads"]
               if thread["name"].startswith("worker")}
    assert workers == {f"worker-{number}": number * 100 for number in (1, 2, 3, 4)}
    assert done.capture.under("work", "live") == 32_000
    assert process["complete_stack_share"] == 1


@pytest.mark.unshared
def test_forked_child_inherits_the_heap(target):
    done = target.trace([target.compile("family.c")])
    assert done.status == 7
    parent, child = done.capture.process(origin="start"), done.capture.process(origin="fork")
    assert child["parent"] == parent["serial"] and child["pid"] != parent["pid"]
    figures = ("allocations", "allocated_bytes", "live_bytes", "peak_bytes", "unmatched_frees")
    assert fields(parent, *figures) == (13, 10_150, 10_150, 10_150, 0)
    assert fields(child, *figures) == (5, 1500, 10_500, 10_500, 0)
    assert done.capture.under("main;before_fork", "live", "--pid", child["pid"]) == 9000
    assert done.capture.under("main;in_child", "live", "--pid", child["pid"]) == 1500


@pytest.mark.not_on("qemu")
def test_exec_starts_a_new_image(target):
    done = target.trace([target.compile("family.c"), target.compile("known.c")])
    assert done.status == 5
    old, new = done.capture.process(origin="fork"), done.capture.process(origin="exec")
    assert fields(old, "end", "allocations") == ("exec", 5)
    assert fields(new, "pid", "parent", "name") == (old["pid"], old["serial"], "known")
    assert fields(new, "allocations", "live_bytes") == (1115, 7400)


def test_stacks_that_end_at_the_same_place_are_told_apart(target):
    capture = target.trace([target.compile("twins.c")]).check().capture
    assert capture.under("main;choose;left;inner", "live") == 100 * 1000
    assert capture.under("main;choose;right;inner", "live") == 100 * 1001


def test_each_plugin_owns_its_blocks(target):
    command = [target.compile("loader.c")]
    for name, size in (("first", 111), ("second", 222), ("first", 444)):
        command += [target.library("plugin.c", f"-DNAME={name}", name=f"lib{name}.so"), name, size]
    capture = target.trace(command).check().capture
    assert capture.under("main;visit;first", "live") == 555
    assert capture.under("main;visit;second", "live") == 222


@pytest.mark.on("glibc")
def test_cplusplus_is_counted_once_and_demangled(target):
    capture = target.trace([target.compile("objects.cpp")]).check().capture
    assert capture.under("main;shop::stock(int)", "allocations") == 4
    assert capture.under("main;shop::stock(int)", "live") == 520
    thrown = capture.under("__cxa_allocate_exception", "allocated")
    assert capture.under("main;shop::browse()", "allocated") - thrown == 620
    assert capture.under("shop::browse()", "live") == 0
    assert capture.process()["unmatched_frees"] == 0
