"""Samples that land on any instruction get complete stacks, from the modules' files alone."""

import subprocess
from collections import Counter

import pytest

from harness.paths import BUILD
from software import HERE, SQL, open_target


def sample(target, command, stdin="", **env):
    """Runs a program, and counts the outcomes of unwinding its samples on this machine."""
    env |= {"LD_PRELOAD": target.library(HERE / "sampler.c"), "SAMPLER_US": "200"}
    target.run(command, env, stdin).check()
    done = subprocess.run([BUILD / "tests/unwind/walk-samples"], cwd=target.folder, check=True,
                          capture_output=True, text=True, timeout=120)
    return Counter(done.stdout.splitlines())


@pytest.mark.parametrize("name", ["armhf", "aarch64", "mipsel", "mips64el"])
def test_stock_sqlite3(name):
    with open_target(name) as target:
        # Otherwise qemu delivers signals only where a basic block starts.
        outcomes = sample(target, [target.stock("/usr/bin/sqlite3"), ":memory:"], SQL,
                          QEMU_SINGLESTEP="1")
    print(f"{name}: {outcomes['complete']} of {outcomes.total()} complete")
    assert outcomes.total() >= 300
    assert outcomes["complete"] >= 0.99 * outcomes.total(), outcomes.most_common(20)


def test_debug_frame_is_used():
    with open_target("armhf") as target:
        described, stripped = (sample(target, [target.compile(HERE / "opaque-frame.c", *flags)])
                               for flags in ([], ["-s"]))
    assert described["complete"] > 0.9 * described.total()
    assert any("#0 opaque-frame" in outcome for outcome in stripped)
