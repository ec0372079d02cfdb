"""Uprobes and `memview script`. tests/perf/test_probes.py has the longer cases."""

import os
import re

import pytest

from harness.capture import memview
from harness.paths import SOURCE

TEXT = r'"a \"b\"\x1b[2J\x0a\xff"'


def with_tracefs(target):
    """On this machine it leaves the mounts of other processes alone."""
    if target.kind == "board":
        return []
    mount = "mountpoint -q /sys/kernel/tracing || mount -t tracefs nodev /sys/kernel/tracing"
    prefix = ["unshare", "-m", "sh", "-c", f'{mount}; exec "$@"', ""]
    if os.geteuid() != 0 or target.run([*prefix, "ls", "/sys/kernel/tracing/uprobe_events"]).status:
        pytest.skip("it takes root, and a kernel with uprobes")
    return prefix


def first_argument(target):
    return {"x86_64": "%di", "armhf": "%r0", "armel": "%r0", "aarch64": "%x0"}.get(target.arch,
                                                                                   "%r4")


def probed(target, *flags):
    arm = ["-marm"] if target.arch.startswith("arm") else []
    return target.compile("probed.c", "-pthread", *arm, *flags)


def run_probed(target, events, command):
    """Returns the run, and each line of the script as its time, process, event and the rest."""
    target.install(target.shim)
    done = target.run([*with_tracefs(target), target.memtraced, "run", "-o", "probed.memtrace",
                       "--events", ",".join(events), "--", *command],
                      {"MEMTRACE_SCAN": "off"}).check()
    lines = target.capture("probed.memtrace").view("script").splitlines()
    return done, [re.sub(r" \(probed.c:\d+\)", "", line).strip().split("  ", 3) for line in lines]


@pytest.mark.on("native glibc", "board glibc")
def test_calls_and_returns_in_order(target):
    program = probed(target)
    target.run(["cp", program, "a, (b):c"]).check()
    file, register = r"./a, (b)\:c", first_argument(target)
    done, lines = run_probed(target, [
        f"uprobe:{file}:add(first={register}:s32)/name=add/",
        f"uprobe:{file}:measure(text=+0({register}):string)/name=in/",
        f"uretprobe:{file}:measure/name=out/",
        f"uprobe:{file}:add+1", f"uprobe:{file}:compressed/name=small/",
    ], ["./a, (b):c", 2])
    assert done.stdout == "104\n"
    assert ("Thumb code" if target.arch.startswith("arm") else "middle of an") in done.stderr
    assert ("uprobes would corrupt" in done.stderr) == (target.arch in ("armhf", "armel", "mipsel"))
    # Debian's libc for armhf is Thumb code, and a uprobe shares its uretprobe's fate.
    refuses = target.arch == "armhf"
    assert ("no out for" in done.stderr) == ("no in for" in done.stderr) == refuses
    wanted = [line for first in (0, 1) for line in [
        ["add", f"first={first}  add ← work"], ["in", f"text={TEXT}  measure ← work"],
        ["add", "first=0  add ← measure"], ["out", "ret=0xb  measure ← work"]]]
    assert [line[2:] for line in lines] == [line for line in wanted
                                            if line[0] == "add" or not refuses]
    times = [float(line[0]) for line in lines]
    assert times == sorted(times) and times[0] < times[-1]
    assert all(re.fullmatch(r"a, \(b\):c\[\d+\]", line[1]) for line in lines)
    if target.kind == "board":
        assert target.read("/sys/kernel/tracing/uprobe_events") == b""


@pytest.mark.on("native glibc")
def test_capture_without_samples_says_so(target):
    done = memview("script", SOURCE / "tests/captures/v2-mipsel-growth.memtrace")
    assert done.returncode == 2 and "no sampled events" in done.stderr
