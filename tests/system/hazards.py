"""What the hazard tests share. Their programs are in tests/programs/hazards."""

import os
import re
from pathlib import Path

import pytest

from harness import SOURCE, Capture, Result, Target
from harness.paths import Command, Environment, Word

REAL_KERNEL = ("native", "board")
WITH_BIG_ENDIAN = (*REAL_KERNEL, "qemu mips")
KEEP_FRAMES = "-fno-optimize-sibling-calls"


def build(target: Target, name: str, *flags: Word) -> Path:
    return target.compile(f"hazards/{name}", KEEP_FRAMES, *flags)


def library(target: Target, name: str, *flags: Word) -> Path:
    return target.library(f"hazards/{name}", KEEP_FRAMES, *flags)


def plugin(target: Target) -> Path:
    """A library with plugin_allocate()."""
    return target.library("plugin.c")


def unchanged(target: Target, command: Command, env: Environment | None = None) -> Result:
    """Traces a command that succeeds, does what it does untraced, and is told nothing."""
    done = target.trace_unchanged(command, env, timeout=60).check()
    assert done.messages == []
    return done


def unchanged_in(target: Target, circumstance: str, command: Command,
                 env: Environment | None = None) -> Result:
    """The same in one of launch.c's circumstances."""
    launch: Command = [build(target, "launch.c"), circumstance, *command]
    plain = target.run(launch, env, timeout=60).check()
    variables: Environment = {**(env or {}), "LD_PRELOAD": None, "NEXT_PRELOAD": target.shim}
    traced = target.trace(launch, variables, timeout=60)
    assert traced.behaviour == plain.behaviour
    return traced


def with_library(target: Target, command: Command, other: Path | str, first: bool,
                 env: Environment | None = None) -> Result:
    """The same with another library preloaded, before the shim or after it."""
    plain = target.run(command, {**(env or {}), "LD_PRELOAD": other}, timeout=60).check()
    both = f"{other}:{target.shim}" if first else f"{target.shim}:{other}"
    traced = target.trace(command, {**(env or {}), "LD_PRELOAD": both}, timeout=60)
    assert (traced.behaviour, traced.messages) == (plain.behaviour, [])
    return traced


def exact(done: Result) -> Capture:
    """The capture, which must be complete and have lost nothing."""
    capture = done.capture
    assert (capture.report["complete"], capture.report["lost_events"]) == (True, 0)
    for process in capture.processes:
        assert (process["unmatched_frees"], process["untraced_children"]) == (0, 0), process
    return capture


def figure(target: Target, name: str) -> int:
    """What the latest run gave to report_figure()."""
    return int(target.read(name))


def manual_names(heading: str) -> set[str]:
    """The names in the first column of the table under a heading of docs/safety.md."""
    section = (SOURCE / "docs/safety.md").read_text().split(f"# {heading}\n")[1].split("\n#")[0]
    cells = re.findall(r"^\|([^|]*)\|", section, re.MULTILINE)
    return set(re.findall(r"`(\w+)`", " ".join(cells)))


def need_root(target: Target) -> None:
    """The boards run everything as root, so they cover for a user who is not."""
    if target.kind != "board" and os.geteuid() != 0:
        pytest.skip("needs root")
