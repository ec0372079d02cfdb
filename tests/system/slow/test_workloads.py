"""Each workload's figures and stacks, against a second preloaded library in the same run."""

import collections
import itertools
import subprocess

import pytest

from harness import BUILD
from harness.workloads import NAMES, workload


def calls_by_stack(lines):
    """Stacks are kept as hashes: the compiler's are 60 MB as text."""
    calls = collections.Counter()
    for line in lines:
        stack, count = line.rsplit(" ", 1)
        calls[hash(stack)] += int(count)
    return calls


def examples(path, hashes):
    with open(path) as lines:
        wanted = (line for line in lines if hash(line.rsplit(" ", 1)[0]) in hashes)
        return "".join(itertools.islice(wanted, 3))


@pytest.mark.parametrize("name", [
    pytest.param(name, marks=[pytest.mark.costly_on("native")] * (name == "cc1plus"))
    for name in NAMES])
def test_counts_and_stacks_agree_with_libunwind(target, name):
    work = workload(name)
    witness = target.library("witness.c", "-lunwind")
    env = {**work.env, "LD_PRELOAD": f"{target.shim} {witness}", "WITNESS_FOLDER": target.folder}
    done = target.trace(work.command, env, work.stdin, timeout=300).check()
    assert done.stderr == ""
    process = done.capture.process()

    theirs = target.folder / str(process["pid"])
    with open(theirs) as lines:
        allocated_bytes = int(next(lines))
        expected = calls_by_stack(lines)
    assert process["allocations"] == expected.total() > 100_000
    assert process["allocated_bytes"] == allocated_bytes
    assert (process["lost_events"], process["unmatched_frees"]) == (0, 0)
    assert process["complete_stack_share"] == 1

    ours = target.folder / "stacks"
    with open(ours, "w") as out:
        subprocess.run([BUILD / "tests/system/raw-stacks", done.capture.path], stdout=out,
                       check=True)
    with open(ours) as lines:
        found = calls_by_stack(lines)
    wrong = (found - expected).total()
    assert wrong == 0 and found.total() == expected.total(), (
        f"{wrong} allocations differ.\nmemtrace:\n{examples(ours, found - expected)}"
        f"libunwind:\n{examples(theirs, expected - found)}")
