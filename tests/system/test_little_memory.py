"""A collector that is short of memory or was held up, and what a scan can still tell."""

import mmap
import re
import signal
import time
from pathlib import Path

import pytest

from harness import wait_until
from scanning import leaks_by_function

pytestmark = pytest.mark.on("native")

NODE_BYTES = 32


def used_kib(target, env):
    status = target.run([target.memtraced, "status"], env).stdout
    return int(re.findall(r"using (\d+) of", status)[0])


@pytest.mark.parametrize("setting", [{"MEMTRACE_SAMPLE": "1k"}, {"MEMTRACE_MEMORY": "2M"}],
                         ids=["shim", "cap"])
@pytest.mark.on("native", "board")
def test_scan_of_a_sample_estimates_and_invents_nothing(target, setting):
    capture = target.trace([target.compile("leaks/crowd.c"), 100_000], setting).check().capture
    process = capture.process()
    assert process["lost_events"] == 0
    assert process["scan"]["estimated"] and process["scan"]["lower_bound"]
    leaks = leaks_by_function(capture)
    assert leaks.keys() <= {"lose_each", "lose_list"}
    assert leaks["lose_each"] == pytest.approx(100_000 * NODE_BYTES, rel=0.15)
    assert "Leaked at least " in capture.view("report")
    assert "at least an estimated" in capture.view("report", "--full")


def test_it_recovers_from_a_stall_and_calls_no_freed_block_leaked(target):
    env = {"MEMTRACE_OUTPUT": target.folder / "out"}
    crowd = target.start_traced([target.compile("leaks/crowd.c"), 20_000, "stall"], env)
    crowd.expect("ready")
    collector = target.collector_pid(env)
    target.kill(collector, signal.SIGSTOP)
    crowd.kill(signal.SIGUSR1)
    crowd.expect("done")
    target.kill(collector, signal.SIGCONT)
    wait_until(lambda: re.search(r" [1-9]\d* events lost", target.run(
        [target.memtraced, "status"], env).stdout), "the collector to go on")
    crowd.kill(signal.SIGUSR1)
    capture = crowd.wait().check().capture
    process = capture.process()
    assert process["lost_events"] <= 80_000 and process["scan"]["lower_bound"]
    assert capture.under("keep_list", "live") == 20_000 * NODE_BYTES
    leaks = leaks_by_function(capture)
    assert leaks.keys() <= {"lose_each", "lose_list"}
    assert leaks["lose_each"] > 10_000 * NODE_BYTES


def map_heartbeat(collector):
    """The second word of the doorbell, which is the collector's only shared file of two words."""
    path = next(path for path in Path(f"/proc/{collector}/fd").iterdir()
                if "memfd" in str(path.readlink()) and path.stat().st_size == 8)
    with path.open("r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), 8))[4:].cast("I")


@pytest.mark.unsanitized
def test_a_program_waits_longer_for_a_collector_that_is_computing(target):
    env = {"MEMTRACE_OUTPUT": target.folder / "out"}
    crowd = target.start_traced([target.compile("leaks/crowd.c"), 1_000_000, "stall"], env)
    crowd.expect("ready")
    collector = target.collector_pid(env)
    heartbeat = map_heartbeat(collector)
    # No real step takes long enough, so the test beats in the collector's place.
    target.kill(collector, signal.SIGSTOP)
    crowd.kill(signal.SIGUSR1)
    for _ in range(40):
        heartbeat[0] += 1
        time.sleep(0.05)
    beats = heartbeat[0]
    target.kill(collector, signal.SIGCONT)
    crowd.expect("done")
    crowd.kill(signal.SIGUSR1)
    assert crowd.wait().check().capture.process()["lost_events"] == 0
    assert heartbeat[0] > beats


def test_a_program_that_never_waits_has_the_whole_ring(target):
    env = {"MEMTRACE_OUTPUT": target.folder / "out", "MEMTRACE_OVERFLOW": "drop"}
    crowd = target.start_traced([target.compile("leaks/crowd.c"), 1000, "stall"], env)
    crowd.expect("ready")
    collector = target.collector_pid(env)
    target.kill(collector, signal.SIGSTOP)
    crowd.kill(signal.SIGUSR1)
    crowd.expect("done")
    target.kill(collector, signal.SIGCONT)
    crowd.kill(signal.SIGUSR1)
    assert crowd.wait().check().capture.process()["lost_events"] == 0


@pytest.mark.unsanitized  # The sanitizers reserve terabytes of address space.
def test_the_budget_follows_the_limit_of_address_space(target):
    limited = f"prlimit --as={24 << 20} {target.memtraced}"
    command = [target.compile("leaks/crowd.c"), 700_000]
    capture = target.trace(command, {"MEMTRACE_COLLECTOR": limited}).check().capture
    assert capture.report["lost_events"] == 0 and "memory limit" in capture.view("report")
    assert capture.process()["live_bytes"] == pytest.approx(2_100_000 * NODE_BYTES, rel=0.05)


def test_processes_that_have_become_idle_cost_little(target):
    env = {"MEMTRACE_OUTPUT": target.folder / "out"}
    jobs = [target.start_traced([target.compile("waiter.c")], env)]
    jobs[0].expect("ready")
    before_kib = used_kib(target, env)
    for _ in range(4):
        jobs.append(target.start_traced([target.compile("churn.c")], env))
        jobs[-1].expect("ready")
        jobs[-1].kill(signal.SIGUSR1)
        jobs[-1].expect("done")
    wait_until(lambda: used_kib(target, env) - before_kib < 4 * 96, "the rings to shrink")


def test_the_collector_is_not_spared_in_the_place_of_others(target):
    env = {"MEMTRACE_OUTPUT": target.folder / "out"}
    target.start_traced([target.compile("waiter.c")], env).expect("ready")
    assert target.read(f"/proc/{target.collector_pid(env)}/oom_score_adj") == b"0\n"
