"""The leak scan at each way in which a process can end."""

import os
import signal

import pytest

from harness import wait_until
from harness.capture import memview
from scanning import Running, leaks_by_function

EARLY, LATE = 400, 1040
pytestmark = pytest.mark.on("native", "board")


@pytest.fixture
def ends(target):
    return target.compile("leaks/ends.c", "-pthread")


def assert_lost(capture, **expected):
    """One block of ten can hide behind a stale word. Nothing else may be called leaked."""
    found = leaks_by_function(capture)
    assert found.keys() == expected.keys(), found
    assert all(size * 0.9 <= found[name] <= size for name, size in expected.items()), found


def check(capture, *options):
    return memview("check", *options, capture.path)


def test_daemon_and_its_parent_each_have_their_own_leaks(target, ends):
    capture = target.trace([ends, "daemon"]).check().capture
    assert_lost(capture, lose_early=EARLY, lose_late=LATE)
    assert {process["scan"]["cause"] for process in capture.processes} == {"exit"}


def test_worker_is_not_blamed_for_its_parent_or_the_parents_threads(target, ends):
    capture = target.trace([ends, "workers", "3"]).check().capture
    assert_lost(capture, lose_early=EARLY, lose_late=3 * LATE)
    assert check(capture, "--max-leaked=1M").returncode == 0


def test_a_signal_frame_hides_no_leak(target, ends):
    capture = target.trace([ends, "raise"]).check().capture
    assert leaks_by_function(capture)["lose_and_raise"] == LATE


@pytest.mark.on("native glibc")
def test_threads_that_cannot_be_paused_are_not_raced(target, ends):
    powerless = [] if os.getuid() else ["setpriv", "--bounding-set=-sys_ptrace", "--inh-caps=-all"]
    target.run([*powerless, target.memtraced, "run", "-o", "out", "--", ends,
                "hidden-threads"]).check()
    assert "may not pause its other threads" in target.capture("out").process()["scan_refusal"]


def test_exit_in_a_handler_that_interrupts_malloc(target, ends):
    for _ in range(1 if target.kind == "board" else 10):
        capture = target.trace([ends, "handler"]).check().capture
        assert_lost(capture, lose_early=EARLY)
        assert capture.process()["lost_events"] == 0


@pytest.mark.parametrize("how", [
    "execve", "execv", "execvp", "execvpe", "fexecve", "execl", "execlp", "execle", "syscall"])
def test_exec(target, ends, how):
    capture = target.trace([ends, how]).check().capture
    assert_lost(capture, lose_early=EARLY)
    assert [process["scan"]["cause"] for process in capture.processes] == ["exec", "exit"]


def test_failed_exec_leaves_it_traced(target, ends):
    capture = target.trace([ends, "failed-exec"]).check().capture
    assert_lost(capture, lose_early=EARLY, lose_late=LATE)
    assert capture.process()["scan"]["cause"] == "exit"


def test_children_that_only_exec_are_not_scanned(target, ends):
    capture = target.trace([ends, "children"]).check().capture
    assert capture.process(origin="fork")["scan"] is None
    assert check(capture, "--max-leaked", str(EARLY)).returncode == 0


def test_signal_to_itself(target, ends):
    result = target.trace([ends, "term"])
    assert result.status != 0
    assert_lost(result.capture, lose_early=EARLY)
    assert result.capture.process()["scan"]["cause"] == "stop"


def test_kill_is_explained_and_does_not_pass(target, ends):
    capture = target.trace([ends, "kill"]).capture
    assert "it was killed" in capture.view("report")
    assert check(capture, "--max-leaked=1M").returncode == 2


def test_run_scans_before_it_passes_sigterm_on(target, ends):
    job = target.start([target.memtraced, "run", "-o", "run.memtrace", "--", ends, "wait"])
    job.expect("ready")
    job.kill(signal.SIGTERM)
    assert job.wait().status == 128 + signal.SIGTERM
    capture = target.capture("run.memtrace")
    assert_lost(capture, lose_early=EARLY)
    assert check(capture, "--max-leaked=1M").returncode == 0


def test_stopping(target, desktop, ends):
    running = Running(target, desktop, [ends, "wait"])
    assert "unreachable" not in running.control("stopping", "1")
    assert "unreachable" in running.control("stopping", str(running.job.pid))
    running.job.kill(signal.SIGTERM)
    running.job.wait()
    assert_lost(running.record(), lose_early=EARLY)


def record_after_merging(running):
    def merged():
        capture = running.record("--scan")
        return capture if any(each["folded_processes"] for each in capture.processes) else None
    return wait_until(merged, "processes to be merged")


def test_merged_processes_keep_their_leaks(target, desktop, ends):
    capture = record_after_merging(Running(target, desktop, [ends, "workers", "50", "wait"]))
    assert_lost(capture, lose_early=EARLY, lose_late=50 * LATE)
    assert check(capture, "--max-leaked=1M").returncode == 0


def test_merged_processes_without_a_scan_are_counted(target, desktop, ends):
    capture = record_after_merging(Running(target, desktop, [ends, "killed-workers", "20", "wait"]))
    merged = max(each["folded_processes"] for each in capture.processes)
    assert check(capture, "--max-leaked=1M").returncode == 2
    assert f"Leaks unknown: {merged} of " in capture.view("report")


def test_suppression_names_the_allocating_function(target, ends, tmp_path):
    capture = target.trace([ends, "execv"]).check().capture
    for name, status in ("malloc", 0), ("calloc", 1):
        for rule in f"leak:^{name}$", f"{{\nn\nMemcheck:Leak\nfun:{name}\nfun:lose_early\n}}":
            (tmp_path / "rules").write_text(rule)
            assert check(capture, "--max-leaked=0", "--suppressions", tmp_path / "rules",
                         *capture.symbol_options).returncode == status
