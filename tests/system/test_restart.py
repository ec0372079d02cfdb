"""A collector that runs as a service is restarted, and the daemon goes on."""

import signal
import time

import pytest

from harness import wait_until
from hazards import REAL_KERNEL, build, need_root

native = pytest.mark.on("native glibc")


class Service:
    def __init__(self, target, *arguments):
        need_root(target)  # Yama may keep anyone else out of the daemon's memory.
        self.target = target
        self.env = {"MEMTRACE_LISTEN": target.listen_address()[0], "MEMTRACE_SNAPSHOT": "off"}
        self.start()
        self.daemon = target.start_traced([build(target, "survivor.c"), *arguments],
                                          {**self.env, "MEMTRACE_COLLECTOR": "/bin/false"})
        self.daemon.expect("ready")

    def start(self):
        self.collector = self.target.start([self.target.memtraced], self.env)
        self.collector.expect("listening")
        self.target.collector_pid(self.env)  # It answers only after its invitations.

    def stop(self, how=signal.SIGTERM):
        self.collector.kill(how)
        self.collector.wait()

    def ask(self, *words):
        return self.target.run([self.target.memtraced, *words], self.env)

    def says_untraced(self):
        return f"untraced: process {self.daemon.pid} (survivor)" in self.ask("status").stdout

    def serve(self, request=signal.SIGUSR1):
        served = self.daemon.stdout.count("served")
        self.daemon.kill(request)
        self.daemon.expect(f"served {served + 1}\n")

    def capture(self):
        self.ask("dump", "-o", "dump").check()
        return self.target.capture("dump")


@pytest.mark.on(*REAL_KERNEL)
def test_the_daemon_is_told_of_and_taken_back(target):
    service = Service(target)
    assert not service.says_untraced()
    for how in signal.SIGKILL, signal.SIGTERM:
        service.serve()
        service.stop(how)
        assert service.says_untraced()
        service.start()
        assert service.says_untraced(), "until it allocates"
    service.serve()
    assert not service.says_untraced()
    service.capture()
    time.sleep(0.05)  # A scan is unsure of the blocks from the tick of a loss.
    service.serve()
    service.serve()
    service.ask("scan")
    capture = service.capture()
    assert (capture.under("main;on_request", "live"), capture.under("main;hang_on", "live")) == (
        3000, 900)
    process = capture.process()
    assert (process["began_late"], process["unmatched_frees"], process["paused"]) == (
        True, 0, False)
    # Only blocks that this collector never saw point to those from hang_on.
    assert process["leaked_bytes"] == capture.under("on_request", "leaked") > 0
    assert "began late" in capture.view("report")
    assert service.daemon.stop().check().messages == []


@native
def test_busy_threads_come_back_with_their_stacks(target):
    service = Service(target, "busy")
    for _ in range(3):
        service.stop(signal.SIGKILL)
        service.start()
        wait_until(lambda: not service.says_untraced(), "the daemon to be back")

    def has_every_thread():
        capture = service.capture()
        counts = [thread["allocations"] for thread in capture.process()["threads"]]
        return len(counts) == 3 and min(counts) > 2000 and capture

    capture = wait_until(has_every_thread, "the threads")
    assert capture.under("be_busy;descend", "allocations") == capture.process()["allocations"]
    service.daemon.stop().check()


@native
def test_a_daemon_that_only_forks_is_taken_back(target):
    service = Service(target)
    service.stop()
    service.start()
    service.serve(signal.SIGUSR2)
    capture = service.capture()
    assert capture.under("in_child", "live") == 77
    assert [process["began_late"] for process in capture.processes] == [True, True]


@native
def test_a_daemon_that_has_locked_itself_in_is_left_alone(target):
    service = Service(target, "locked")
    service.stop()
    service.start()
    service.serve()
    assert service.says_untraced() and "seccomp filter" in service.ask("status").stdout
    service.daemon.stop().check()
