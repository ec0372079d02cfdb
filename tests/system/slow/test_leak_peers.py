"""The scan against Valgrind's memcheck, and on real software that leaks nothing."""

import re

import pytest

from harness import wait_until
from harness.workloads import NAMES, workload
from scanning import LOST, Running

# memcheck gets three wrong. It reads neither epoll sets nor read-only memory, and at exit it counts
# the dead part of another thread's stack.
SHAPES = [shape for shape in LOST if shape not in ("epoll", "sealed-arena", "dead-frame")]


def lost_by_memcheck(target, command):
    done = target.run(["valgrind", "--leak-check=full", "--fair-sched=yes", *command], timeout=600)
    assert "HEAP SUMMARY" in done.check().stderr
    found = dict(re.findall(r"(\w+) lost: ([\d,]+) bytes", done.stderr))
    kinds = ("definitely", "indirectly")
    return tuple(int(found.get(kind, "0").replace(",", "")) for kind in kinds)


@pytest.mark.parametrize("shapes", [[shape] for shape in SHAPES] + [SHAPES], ids="+".join)
def test_leaked_bytes_equal_memchecks(target, shapes):
    command = [target.compile("leaks/shapes.c", "-pthread"), "exit", *shapes]
    process = target.trace(command).check().capture.process()
    assert process["leaked_bytes"] == sum(lost_by_memcheck(target, command))


@pytest.mark.parametrize("name", [name for name in NAMES if name != "cc1plus"])
def test_workload_has_no_false_leak(target, name):
    work = workload(name)
    scan = target.trace(work.command, work.env, work.stdin).check().capture.process()["scan"]
    assert (scan["direct_bytes"], scan["indirect_bytes"]) == (0, 0)


@pytest.mark.costly_on("native")
def test_compiler_leaks_what_memcheck_finds(target):
    """It loses one string. The input is small, since memcheck takes minutes over the workload's."""
    source = target.write("small.cpp", "int f(int n) { return n ? 2 * f(n - 1) : 1; }\n")
    command = [source if word.endswith("/templates.cpp") else word
               for word in workload("cc1plus").command]
    scan = target.trace(command).check().capture.process()["scan"]
    assert (scan["direct_bytes"], scan["indirect_bytes"]) == lost_by_memcheck(target, command)


def test_redis_under_load_has_no_false_leak(target, desktop):
    port = target.machine.free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
    running = Running(target, desktop, command, ready="Ready to accept")
    load = target.start(["redis-benchmark", "-h", "127.0.0.1", "-p", port, "-l", "-n", 5000, "-q",
                         "-r", 100_000, "-t", "set,lpush,sadd,hset,zadd,lrange_100,spop"])
    wait_until(lambda: running.record().process()["live_blocks"] > 20_000, "some data")
    for _ in range(8):
        scan = running.scan().process()["scan"]
        assert (scan["direct_bytes"], scan["indirect_bytes"]) == (0, 0)
    assert load.running
