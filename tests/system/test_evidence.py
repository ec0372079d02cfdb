"""What was recorded is kept, or its loss is told: across restarts, and for many marks."""

import os
import signal
import time

import pytest

from harness import wait_until

native = pytest.mark.on("native glibc")


class Supervisor:
    """Starts a daemon again and again with the same output."""

    def __init__(self, target, **settings):
        self.target = target
        self.path = target.folder / "out"
        self.env = {"MEMTRACE_OUTPUT": self.path, **settings}

    def start(self, program="waiter.c"):
        job = self.target.start_traced([self.target.compile(program)], self.env)
        job.expect("ready")
        return job

    def run(self, end, longer_by=0):
        """Returns the pid."""
        job = self.start()
        job.kill(end)
        job.wait()
        if longer_by:
            self.target.capture(self.path)
            os.utime(self.path, (0, time.time() + longer_by))
        return job.pid

    def pids(self):
        """By the suffix of each file's name."""
        return {path.name.removeprefix("out"): self.target.capture(path).process()["pid"]
                for path in self.target.folder.glob("out*")}


@pytest.mark.on("native", "board")
def test_a_restart_keeps_the_capture_of_a_death(target):
    supervisor = Supervisor(target)
    victim = supervisor.run(signal.SIGKILL)
    restarted = supervisor.start()
    assert "out.death" in restarted.stderr
    restarted.stop()
    death = target.capture("out.death")
    assert death.report["complete"] and death.process()["pid"] == victim
    assert death.under("main;at_start", "live") == 1000
    assert target.capture("out").process()["pid"] == restarted.pid


@native
def test_a_loop_of_restarts_pushes_out_no_long_run_that_died(target):
    supervisor = Supervisor(target)
    supervisor.run(signal.SIGTERM, longer_by=30 * 86400)
    first = supervisor.run(signal.SIGKILL)
    supervisor.run(signal.SIGKILL)
    nine_days = supervisor.run(signal.SIGKILL, longer_by=9 * 86400)
    *_, previous, last = map(supervisor.run, [signal.SIGKILL, signal.SIGTERM] * 2)
    assert supervisor.pids() == {
        "": last, ".previous": previous, ".death": first, ".later-death": nine_days}
    assert {path.stat().st_mode & 0o777 for path in target.folder.glob("out*")} == {0o600}

    two_days = supervisor.run(signal.SIGKILL, longer_by=2 * 86400)
    supervisor.run(signal.SIGTERM)
    assert target.capture("out.later-death").process()["pid"] == two_days


@native
def test_a_capture_whose_collector_was_killed_counts_as_a_death(target):
    supervisor = Supervisor(target)
    job = supervisor.start()
    wait_until(lambda: target.capture("out", wait=False).processes, "the first flush")
    target.kill(target.collector_pid(supervisor.env))
    job.kill()
    job.wait()
    supervisor.run(signal.SIGTERM)
    assert target.capture("out.death").process()["pid"] == job.pid


@native
def test_both_halves_are_set_aside_behind_a_link(target):
    (target.folder / "flash").mkdir()
    (target.folder / "out").symlink_to("flash/real")
    supervisor = Supervisor(target, MEMTRACE_OUTPUT_SIZE="1M")
    job = supervisor.start("churn.c")
    job.kill(signal.SIGUSR1)
    job.expect("done")
    job.kill()
    job.wait()
    supervisor.run(signal.SIGTERM)
    assert sorted(os.listdir(target.folder / "flash")) == ["real", "real.death", "real.death.1"]
    assert target.capture("flash/real.death").process()["allocations"] == 3_000_000
    assert target.capture("out").process()["name"] == "waiter"


@native
def test_a_file_that_cannot_be_set_aside_is_left_alone(target):
    path = target.write("out", "precious")
    (target.folder / "out.previous").mkdir()
    done = target.run([target.memtraced, "run", "-o", path, "--", "true"])
    assert done.status == 2 and "set aside" in done.stderr and path.read_text() == "precious"


@native
@pytest.mark.parametrize("count, pause_us", [(500, 1100), (1000, 0)], ids=["steady", "burst"])
def test_every_mark_is_kept_with_its_generation(target, count, pause_us):
    capture = target.trace([target.compile("marker.c"), count, pause_us]).check().capture
    numbers = list(range(1, count + 1))
    assert [int(mark["label"]) for mark in capture.report["marks"]] == numbers
    assert (capture.report["lost_marks"], capture.report["notices"]) == (0, [])
    assert [(each["number"], each["live_bytes"]) for each in capture.process()["generations"]] == [
        (number, 100) for number in numbers]


@native
def test_marks_that_come_too_fast_are_counted(target):
    capture = target.trace([target.compile("marker.c"), 50_000, 0]).check().capture
    kept, lost = len(capture.report["marks"]), capture.report["lost_marks"]
    assert kept >= 1000 and lost > 0 and kept + lost == 50_000
    assert f"{lost:,} marks are missing" in capture.view("report")
