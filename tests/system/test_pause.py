"""A program cannot tell from its system calls that a scan has paused it."""

import re
import signal

import pytest

from harness import wait_until
from scanning import Running

pytestmark = pytest.mark.waits
OUTCOMES = {"epoll_wait": "0", "epoll_pwait": "0", "epoll_pwait2": "0", "semop": "0",
            "sigtimedwait": "EAGAIN", "semtimedop": "EAGAIN", "recv": "EAGAIN", "read": "EAGAIN",
            "send": "EAGAIN"}
OFTEN = {"MEMTRACE_SCAN": "10ms", "MEMTRACE_PAUSE": "60s"}
# The kernel counts a socket's timeout in jiffies.
JIFFY_MS = 10


@pytest.fixture
def waits(target):
    return target.compile("leaks/waits.c")


def expect_timeouts(job):
    """Were a timeout to start again at each scan, the program would never end."""
    output = job.wait().check().stdout
    print(output)
    rows = [line.split() for line in output.splitlines()[1:]]
    assert {name: outcome for name, outcome, _ in rows} == OUTCOMES
    assert all(int(late) >= -JIFFY_MS for name, _, late in rows if name != "semop")


@pytest.mark.on("native", "board")
@pytest.mark.unshared
def test_waits_time_out_under_repeated_scans(target, waits):
    expect_timeouts(target.start_traced([waits, "timeouts"], OFTEN))


@pytest.mark.on("native", "board")
@pytest.mark.unshared
def test_signal_still_interrupts_a_wait(target, waits):
    target.trace([waits, "signals"], OFTEN).check()


@pytest.mark.on("native glibc")
@pytest.mark.parametrize("victim", ["keeper", "collector"])
def test_waits_go_on_after_a_death_during_the_pause(target, desktop, waits, victim):
    running = Running(target, desktop, [waits, "stuck"])
    pid = running.job.pid

    def field(task, name):
        status = target.read(f"/proc/{task}/status").decode()
        return int(re.search(rf"\n{name}:\s*(\d+)", status)[1])

    target.start([target.memtraced, "scan"], running.settings)
    wait_until(lambda: field(pid, "TracerPid"), "the pause")
    keeper = field(pid, "TracerPid")
    wait_until(lambda: field(keeper, "voluntary_ctxt_switches") > 1000, "it to wait for the last")
    target.kill(keeper if victim == "keeper" else field(keeper, "PPid"))
    target.kill(int(target.read(f"/proc/{pid}/task/{pid}/children").split()[0]), signal.SIGALRM)
    expect_timeouts(running.job)
