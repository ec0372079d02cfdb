"""The command line: slips, durations, and progress on a terminal."""

import json
import os
import pty
import re
import subprocess

import pytest

import stream
from tools import MEMVIEW, report, run


@pytest.fixture
def path(tmp_path):
    (tmp_path / "file").write_bytes(stream.opening() + stream.record(10, 10**10) + stream.END)
    return tmp_path / "file"


@pytest.mark.parametrize("arguments, word", [
    (["reprot"], "report"), (["Export"], "export"), (["snap"], "snapshots"),
    (["report", "--metric", "leaks"], "leaked"), (["report", "--metric", "peek"], "peak"),
    (["export", "--format", "calgrind"], "callgrind"), (["report", "--jsno"], "--json"),
    (["report", "--sysrot=/"], "--sysroot"), (["report", "--metric", "zzzz"], None),
    (["frobnicate"], None)])
def test_the_nearest_word_is_suggested(path, arguments, word):
    message = run(MEMVIEW, *arguments, path, status=2)
    assert f"Did you mean “{word}”?" in message if word else "Did you" not in message


@pytest.mark.parametrize("text, seconds", [
    ("2.5", 2.5), ("90s", 90), ("250ms", 0.25), ("2h", 7200), ("5 min", 300), ("1h30m", 5400),
    (" 2 Days 3 hours ", 183600), ("1w", 604800), ("3:07", 187), ("2d 04:10:00", 187800)])
def test_durations_are_read_as_typed(path, text, seconds):
    assert report(path, "--from", text)["from_seconds"] == seconds


@pytest.mark.parametrize("text", ["", "s", "-1", "1,5", "1x", "1h30", "1s1h", "1:60", "1:2:3:4",
                                  "nan", "inf", "1e30"])
def test_other_durations_are_refused(path, text):
    assert "needs a time" in run(MEMVIEW, "report", f"--from={text}", path, status=2)


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    """An environment with German numbers. With one byte a character, it is quick to build."""
    folder = tmp_path_factory.mktemp("locales")
    run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE")
    return {"LOCPATH": str(folder), "LC_ALL": "", "LANG": "C", "LC_NUMERIC": "de_DE"}


def read_limit(path, option, text, environment):
    """The limit as it is printed, or "ambiguous" or "needs" from the message that refuses it."""
    done = subprocess.run([MEMVIEW, "check", option, text, path], capture_output=True, text=True,
                          env={**os.environ, **environment})
    return re.search("(?<=limit of ).*|ambiguous|needs", done.stdout + done.stderr)[0]


@pytest.mark.parametrize("text, in_english, in_german", [
    ("1.5M", "1.5 MiB", "1,5 MiB"), ("1,5M", "needs", "1,5 MiB"), ("1,5 MiB", "needs", "1,5 MiB"),
    ("1.500", "ambiguous", "1,5 KiB"), ("1,500", "1.5 KiB", "ambiguous"),
    ("1.500k", "1.5 KiB", "ambiguous"), ("1,500k", "ambiguous", "ambiguous"),
    ("0,125k", "needs", "128 B"), ("1.5", "needs", "needs"), ("1.048.576 B", "needs", "1,0 MiB"),
    ("1,048,576", "1.0 MiB", "1,0 MiB"), ("1023,9 KiB", "needs", "1023,9 KiB"),
    ("1.000,5k", "needs", "needs")])
def test_sizes_are_read_as_they_are_printed(path, german, text, in_english, in_german):
    assert read_limit(path, "--max-peak", text, {}) == in_english
    assert read_limit(path, "--max-peak", text, german) == in_german


def test_german_rates_ranges_and_times(path, german):
    assert read_limit(path, "--max-growth", "1,5 KiB/h", german) == "1,5 KiB/h"
    assert read_limit(path, "--max-threads-growth", "1.200/h", german) == "1.200/h"
    env = {**os.environ, **german}
    assert "ambiguous" in run(MEMVIEW, "report", "--size", "1..1,500", path, status=2, env=env)
    for text, seconds in ("1,250 s", 1.25), ("3:07,5", 187.5), ("1.250", 1.25):
        found = json.loads(run(MEMVIEW, "report", "--json", "--from", text, path, env=env))
        assert found["from_seconds"] == seconds


def watch_terminal(path, tmp_path, environment):
    """What the terminal gets while memview waits for a pipe, and until it ends."""
    terminal, inner = pty.openpty()
    job = subprocess.Popen([MEMVIEW, "export", "-o", tmp_path / "a.csv", "/dev/stdin"],
                           stdin=subprocess.PIPE, stderr=inner,
                           env={**os.environ, "TERM": "xterm", **environment})
    os.close(inner)
    with open(terminal, "rb", buffering=0) as screen:
        shown = b""
        while b"Reading /dev/stdin" not in shown:
            shown += screen.read(1000)
        job.communicate(path.read_bytes(), timeout=60)
        while not shown.endswith(b"\r\x1b[K"):
            shown += screen.read(1)
    return shown


def test_progress_shows_and_is_wiped(path, tmp_path):
    assert b"\x1b[36m" in watch_terminal(path, tmp_path, {})
    assert b"\x1b" not in watch_terminal(path, tmp_path, {"NO_COLOR": "1"}).replace(b"\x1b[K", b"")


def test_a_binary_format_is_kept_off_the_terminal(path):
    terminal, inner = pty.openpty()
    done = subprocess.run([MEMVIEW, "export", "--format=png", path], stdout=inner,
                          stderr=subprocess.PIPE, timeout=60)
    os.close(terminal)
    os.close(inner)
    assert done.returncode == 2 and b"name a file with -o" in done.stderr
