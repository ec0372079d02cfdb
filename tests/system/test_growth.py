"""Marks, suppressions, check and diff on real programs. slow/test_steady_growth.py has the rest."""

import json
import signal

import pytest
from harness import MEMVIEW
from harness.capture import memview

pytestmark = pytest.mark.on("native")


def test_built_in_suppressions_hide_none_of_a_programs_leaks(target):
    capture = target.trace([target.compile("loser.c")]).check().capture
    for function, lost in ("lose_early", 1000), ("lose_in_thread", 2000), ("lose_name", 300):
        # A stale pointer may hide one block in ten.
        assert 0.9 * lost <= capture.under(function, "leaked") <= lost


def test_check_fails_until_each_leak_is_suppressed(target):
    path = target.trace([target.compile("loser.c")]).check().capture.path
    rules = target.write("known", "leak:^lose_early$\nleak:strdup\n")
    done = memview("check", "--max-leaked", "0", "--suppressions", rules, path)
    assert done.returncode == 1 and "lose_in_thread  " in done.stdout
    assert "lose_name" not in done.stdout and "leak:strdup" in done.stdout
    for pattern in "programs/loser.c$", "/loser$", "lose_*_thread":
        more = target.write("more", f"leak:{pattern}")
        done = memview("check", "--max-leaked=0", "--suppressions", rules, "--suppressions", more,
                       path)
        assert (done.returncode, done.stderr) == (0, ""), done.stdout


def test_generations_hold_what_outlives_its_marks(target):
    capture = target.trace([target.compile("loser.c")]).check().capture
    assert [mark["label"] for mark in capture.report["marks"]] == ["names", "done"]
    born = capture.folded("live", "--generation", "names")
    assert list(born.values()) == [300] and ";main;lose_name;" in next(iter(born))
    assert capture.folded("live", "--generation", 2) == {}


def test_mark_from_the_desktop(target, desktop):
    listen, address = target.listen_address()
    waiter = target.start_traced([target.compile("waiter.c")],
                                 {"MEMTRACE_LISTEN": listen, "MEMTRACE_KEY": "none"})
    waiter.expect("ready")
    done = desktop.run([MEMVIEW, "mark", "--connect", address, "before"]).check()
    assert done.stdout.startswith("Mark 1 set at ")
    waiter.kill(signal.SIGUSR1)
    waiter.expect("served 1")
    path = desktop.folder / "marked.memtrace"
    desktop.run([MEMVIEW, "record", "--connect", address, "-o", path, "--duration", 0.1]).check()
    capture = target.open(path)
    assert capture.under("main;on_request", "live", "--generation", "before") == 1000
    assert capture.under("main;at_start", "live", "--generation", "before") == 0


def test_diff_matches_stacks_across_a_rebuild(target):
    builds = [target.compile("loser.c"), target.compile("loser.c", "-DREBUILT", "-Os", name="new")]
    paths = [target.trace([build]).check().capture.path for build in builds]
    diff = json.loads(memview("diff", "--json", "--metric", "live", *paths).stdout)
    (change,) = diff["stacks"]
    assert (diff["change"], change["before"], change["after"]) == (300, 300, 600)
    (frame,) = [frame for frame in change["stack"] if frame["function"] == "lose_name"]
    assert frame["line"] > 500
