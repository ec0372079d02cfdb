"""The program goes on whatever happens to its collector, and the capture says what it lacks."""

import signal

import pytest

from harness import MEMVIEW, wait_until
from harness.link import Link
from hazards import REAL_KERNEL, build, need_root

pytestmark = pytest.mark.on(*REAL_KERNEL)

OUTPUT = {"MEMTRACE_OUTPUT": "out.memtrace"}


def start(target, env, *launcher):
    job = target.start_traced([*launcher, build(target, "steps.c")], env)
    job.expect("ready")
    return job


def serve(job, request=signal.SIGUSR1):
    served = job.stdout.count("served")
    job.kill(request)
    job.expect(f"served {served + 1}\n")


def test_collector_is_stopped_and_resumed(target):
    job = start(target, OUTPUT)
    collector = target.collector_pid(OUTPUT)
    target.kill(collector, signal.SIGSTOP)
    serve(job, signal.SIGUSR2)
    target.kill(collector, signal.SIGCONT)
    for _ in range(2):  # By its second answer, it has read the ring.
        target.collector_pid(OUTPUT)
    serve(job)
    capture = job.stop().check().capture
    process = capture.process()
    assert capture.under("on_request", "live") == 2000
    assert process["untraced_children"] == 1 and process["lost_events"] > 40_000
    assert process["allocations"] + process["frees"] + process["lost_events"] >= 120_002
    assert "events were lost" in capture.view("report")


@pytest.mark.waits
def test_collector_is_killed(target):
    job = start(target, OUTPUT)
    serve(job)
    wait_until(lambda: target.capture("out.memtrace", wait=False).under("on_request", "live"),
               "the file to catch up")
    target.kill(target.collector_pid(OUTPUT))
    serve(job, signal.SIGUSR2)
    serve(job)
    capture = job.stop().check().capture
    assert not capture.report["complete"]
    assert capture.under("on_request", "live") == 1000
    assert "incomplete" in capture.view("report")


def test_disk_fills(target):
    need_root(target)
    target.run(["mkdir", "small"]).check()
    env = {"MEMTRACE_OUTPUT": "small/out.memtrace"}
    job = start(target, {**env, "LD_PRELOAD": None, "NEXT_PRELOAD": target.shim},
                build(target, "launch.c"), "small-disk")
    for _ in range(2):
        serve(job)
    wait_until(lambda: "No space" in target.run([target.memtraced, "status"], env).stdout,
               "the collector to say that the disk is full")
    serve(job)
    copy = target.folder / "copy.memtrace"
    copy.write_bytes(target.read(f"/proc/{job.pid}/cwd/small/out.memtrace"))
    job.stop().check()
    assert not target.open(copy).report["complete"]


def test_link_drops(target, desktop):
    listen, address = target.listen_address()
    job = start(target, {"MEMTRACE_LISTEN": listen, "MEMTRACE_KEY": "none"})
    link = Link(int(address.split(":")[1]))
    path = desktop.folder / "streamed.memtrace"
    viewer = desktop.start([MEMVIEW, "record", "--connect", link.address, "-o", path])
    wait_until(lambda: path.exists() and path.stat().st_size, "a stream")
    for is_cut in (True, False):
        link.cut = is_cut
        serve(job)
    wait_until(lambda: target.open(path).under("be_busy", "allocations") == 60_000,
               "the totals to be exact again")
    viewer.kill(signal.SIGINT)
    viewer.wait()
    link.close()
    job.stop().check()
    assert target.open(path).under("on_request", "live") == 2000
