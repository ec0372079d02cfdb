"""Forks, execs and deaths."""

import signal

import pytest

from hazards import (REAL_KERNEL, WITH_BIG_ENDIAN, build, exact, figure, library, need_root,
                     unchanged, unchanged_in)

pytestmark = pytest.mark.on(*WITH_BIG_ENDIAN)

HOOKED_FORKS = ["fork", "_Fork", "clone", "SYS_clone", "SYS_clone3"]


@pytest.fixture
def program(target):
    return build(target, "processes.c")


def test_daemon_has_the_inherited_heap_and_its_own(target, program):
    capture = exact(unchanged(target, [program, "daemon"]))
    child = capture.processes[-1]  # musl forks twice.
    assert (child["end"], child["allocations"], child["frees"]) == ("exit", 3, 1)
    assert {process["end"] for process in capture.processes} == {"exit"}
    assert capture.under("before_fork", "live", "--pid", child["pid"]) == 2000
    assert capture.under("in_child", "live", "--pid", child["pid"]) == 231


@pytest.mark.on(*REAL_KERNEL)
def test_daemon_that_cannot_fork_has_not_exited(target, program):
    done = target.trace_unchanged([program, "failed-daemon"])
    assert done.status == 128 + signal.SIGKILL
    assert done.capture.process()["end"] in ("signal", "vanished")
    assert done.capture.under("in_parent", "live") == 1000


@pytest.mark.on(*REAL_KERNEL)
@pytest.mark.costly_on("board")
def test_threads_allocate_while_another_forks(target, program):
    children = 60 if target.kind == "board" else 1000
    capture = exact(unchanged(target, [program, "fork-storm", children]))
    parent = ("--pid", capture.process(origin="start", folded_processes=0)["pid"])
    assert capture.under("in_child", "allocations") == 3 * children
    assert capture.under("in_child", "allocations", *parent) == 0
    assert capture.under("work", "allocations") == figure(target, "blocks")
    assert capture.under("work", "allocations", *parent) == figure(target, "blocks")


@pytest.mark.on(*REAL_KERNEL)
def test_one_record_for_each_image(target, program):
    capture = exact(unchanged(target, [program, "spawn-and-exec"]))
    first, *leaves = capture.processes
    assert (first["end"], [leaf["end"] for leaf in leaves]) == ("exec", ["exit"] * 3)
    assert [leaf["live_bytes"] for leaf in leaves] == [500] * 3
    assert [leaf["pid"] == first["pid"] for leaf in leaves] == [False, False, True]
    assert capture.under("spawn_and_exec;in_parent", "live") == 2000


@pytest.mark.on(*REAL_KERNEL)
def test_system_leaves_the_parent_whole(target, program):
    capture = exact(unchanged(target, [program, "shell"]))
    assert capture.process(name="processes")["end"] == "exit"
    assert capture.under("run_shell;in_parent", "live") == 2000


def check_forks(done, count):
    capture = exact(done)
    parent, *children = capture.processes
    assert [(child["origin"], child["allocations"]) for child in children] == [("fork", 3)] * count
    assert capture.under("in_parent", "live", "--pid", parent["pid"]) == 2000
    assert capture.under("in_child", "live", "--pid", parent["pid"]) == 0
    assert capture.under("in_parent", "live") == 2000 + 1000 * count


def test_every_way_to_fork(target, program):
    # qemu-user has no clone3, and ignores MADV_WIPEONFORK.
    ways = HOOKED_FORKS[:-1] if target.kind == "qemu" else [*HOOKED_FORKS, "unhooked"]
    check_forks(unchanged(target, [program, "fork-each-way", *ways]), len(ways))


@pytest.mark.on(*REAL_KERNEL)
@pytest.mark.parametrize("kernel", ["old-kernel", "old-kernel-full-shm"])
def test_without_memfd_or_wipe_on_fork(target, program, kernel):
    if kernel.endswith("shm"):
        need_root(target)
    done = unchanged_in(target, kernel, [program, "fork-each-way", *HOOKED_FORKS])
    check_forks(done, len(HOOKED_FORKS))


@pytest.mark.on(*REAL_KERNEL)
def test_relative_output_stays_where_it_was_asked_for(target, program):
    done = unchanged(target, [program, "change-folder"], {"MEMTRACE_OUTPUT": "relative.memtrace"})
    assert [process["live_bytes"] for process in exact(done).processes] == [1000, 500]


@pytest.mark.on(*REAL_KERNEL)
@pytest.mark.parametrize("role", ["subreaper", "pid-1"])
def test_waiting_for_all_children_ends(target, program, role):
    if role == "pid-1":
        need_root(target)
    capture = exact(unchanged_in(target, role, [program, "reap-all"]))
    assert capture.under("after_exec", "live") == 1500


@pytest.mark.on(*REAL_KERNEL)
@pytest.mark.parametrize("death, status", [("kill", 128 + signal.SIGKILL), ("_exit", 3),
                                           ("segv", 128 + signal.SIGSEGV)])
def test_death_in_the_middle_of_records(target, program, death, status):
    done = target.trace([program, "die", death, 2000 if target.kind == "board" else 300],
                        {"LD_PRELOAD": f"{target.shim}:{library(target, 'bump.c')}"})
    assert (done.status, done.capture.report["complete"]) == (status, True)
    finished = figure(target, "finished")
    assert finished <= done.capture.under("allocate_forever", "allocations") <= finished + 40
    assert done.capture.under("die;in_parent", "live") == 1000


@pytest.mark.on(*REAL_KERNEL)
@pytest.mark.parametrize("name, number", [("bus", 7), ("usr1", 10)])
def test_signal_numbers_are_the_same_on_every_architecture(target, program, name, number):
    target.run([target.memtraced, "run", "-o", "run.memtrace", "--", program, "raise", name],
               {"LD_LIBRARY_PATH": target.shim.parent})
    process = target.capture("run.memtrace").process()
    assert (process["end"], process["end_code"]) == ("signal", number)
    assert process["live_bytes"] == 1000
