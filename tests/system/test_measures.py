"""What the kernel charges real programs, and the limits that they run into."""

import pytest

from harness import wait_until
from test_snapshots import Device

pytestmark = pytest.mark.on("native", "board")


def await_dump(device, is_ready, what):
    def look():
        device.ask("dump", "-o", "dump").check()
        capture = device.target.capture("dump", wait=False)
        return is_ready(capture) and capture
    return wait_until(look, what)


def test_the_profiler_s_own_memory_is_left_out(target):
    device = Device(target)
    job = device.start("taker.c", "nothing")
    count = len(target.run(["ls", f"/proc/{job.pid}/fd"]).stdout.split())
    # On a board the program's code is in tmpfs, and counts as shared until the first survey.
    before = await_dump(device, lambda dump: dump.process()["descriptor_count"] == count
                        and dump.process()["charged_bytes"] < 1_000_000, "a reading").process()
    assert before["thread_count"] == 1
    target.write("go", "")
    job.expect("done")
    after = await_dump(device, lambda dump: dump.process()["descriptor_count"] == count + 1,
                       "the last descriptor").process()
    # The ring and the tables have taken 1 MiB, and the kernel's counters lag by some pages.
    assert abs(after["charged_bytes"] - before["charged_bytes"]) < 300_000


@pytest.mark.on("qemu")
def test_an_emulator_s_figures_are_not_taken_for_the_program_s(target):
    device = Device(target)
    device.start("taker.c", "pool")
    process = await_dump(device, lambda dump: dump.report["to_seconds"] > 2, "time").process()
    assert (process["charged_bytes"], process["thread_count"]) == (None, None)


@pytest.mark.waits
@pytest.mark.on("native glibc")
def test_a_pool_that_fills_is_named_and_descriptors_run_out_first(target):
    device = Device(target)
    device.start("taker.c", "pool")
    taker = target.compile("taker.c")
    target.start_traced(["prlimit", "--nofile=3000", taker, "descriptors"], device.env)
    dump = await_dump(device, lambda dump: dump.under("main;map_pool", "growth")
                      and (dump.report["limit"] or {}).get("kind") == "descriptors", "growth")
    assert dump.report["limit"]["size"] == 3000


@pytest.mark.waits
@pytest.mark.on("native glibc")
def test_a_block_that_keeps_moving_is_counted_once(target):
    device = Device(target)
    device.start("taker.c", "buffer")
    dump = await_dump(device, lambda dump: dump.report["to_seconds"] > 14
                      and dump.process()["balance"]["state"] == "grows", "growth")
    assert [grower["kind"] for grower in dump.process()["growers"]] == ["heap"]
    balance = dump.process()["balance"]
    assert abs(balance["causes"]["unexplained"]) < balance["bytes_per_hour"] / 10


@pytest.mark.on("board")
def test_a_cgroup_is_watched_as_ram_is(target):
    device = Device(target, PAUSE="30s")  # An emulator on a busy machine is slow.
    bystander = device.start()
    job = device.start("taker.c", "heap")
    target.run(["sh", "-ec", f"""
        mkdir groups; mount -t cgroup2 none groups; echo +memory >groups/cgroup.subtree_control
        mkdir groups/small; echo 20M >groups/small/memory.max
        echo {job.pid} >groups/small/cgroup.procs; echo {bystander.pid} >groups/small/cgroup.procs
        """]).check()
    try:
        snapshot = device.await_snapshot("low-taker")
        assert snapshot.process(name="taker")["scan"]["cause"] == "low_memory"
        assert snapshot.process(name="waiter")["scan"] is None
        assert snapshot.report["limit"]["kind"] == "cgroup_memory"
        limit = device.await_snapshot("death-taker").report["limit"]
        assert limit is None or limit["kind"] == "ram"
    finally:
        target.run(["umount", "groups"])
