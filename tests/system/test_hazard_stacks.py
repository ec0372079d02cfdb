"""Stacks that are small, foreign, deep or damaged."""

import pytest

from hazards import WITH_BIG_ENDIAN, build, exact, figure, plugin, unchanged

pytestmark = [pytest.mark.on(*WITH_BIG_ENDIAN), pytest.mark.unsanitized]

BIND_NOW = {"LD_BIND_NOW": 1}


@pytest.fixture
def program(target):
    return build(target, "stacks.c", "-fno-stack-clash-protection")


def leaks(capture):
    """The stacks that end in leak(), in the order of their depth."""
    stacks = [stack for stack in capture.folded("live") if stack.endswith(";leak")]
    return sorted(stacks, key=lambda stack: stack.count(";"))


def test_two_kib_above_a_guard_page(target, program):
    capture = exact(unchanged(target, [program, "near-guard", plugin(target)], BIND_NOW))
    assert capture.under("call_hooks_with;call_hooks;plugin_allocate", "live") == 40


def test_stack_use(target, program):
    """The figures in docs/performance.md come from here: run it with -s."""
    exact(unchanged(target, [program, "measure", plugin(target)], BIND_NOW))
    first, again = figure(target, "first"), figure(target, "again")
    print(f"{target.name}: {first} bytes on a cache miss, {again} on a hit")
    assert again <= 1024 and first <= 1536


def test_signal_stack(target, program):
    [stack] = leaks(exact(unchanged(target, [program, "signal-stack"])))
    assert ";main;signal_stack;" in stack and stack.endswith(";on_signal_stack;leak")


def test_coroutine_stack_full_of_junk(target, program):
    capture = exact(unchanged(target, [program, "junk"]))
    assert capture.under("coroutine;leak", "live") == 50_000


def check_both_stacks(capture, caller, deep_caller):
    shallow, deep = leaks(capture)
    assert shallow.endswith(f";{caller};after_leaving;{'descend;' * 3}leak")
    assert deep.endswith(f"{deep_caller};{'descend;' * 20}leak")
    assert "[cut]" not in shallow + deep


def test_leaving_by_longjmp(target, program):
    check_both_stacks(exact(unchanged(target, [program, "jump"])), "main;jump", "main;jump")


@pytest.mark.not_on("musl")
def test_leaving_by_throw_or_swapcontext(target):
    program = build(target, "leaving.cpp")
    check_both_stacks(exact(unchanged(target, [program])), "main", "main")
    check_both_stacks(exact(unchanged(target, [program, "context"])), "main", "in_context")


def test_deep_recursion_is_cut(target, program):
    shallow, deep = leaks(exact(unchanged(target, [program, "recurse"])))
    assert shallow.endswith(f";main;recurse;after_leaving;{'descend;' * 3}leak")
    assert deep.startswith(f"[cut];{'descend;' * 1000}")


@pytest.mark.parametrize("case", ["huge_frame", "no_frame", "loop"])
def test_false_frames_are_cut_or_seen_through(target, case):
    program = build(target, "lies.c", "-fasynchronous-unwind-tables", "-fno-omit-frame-pointer")
    capture = exact(unchanged(target, [program, case]))
    [stack] = [stack for stack, size in capture.folded("live").items() if size == 100]
    is_marked = stack.startswith("[cut];") or capture.process()["guessed_stack_share"] > 0
    assert is_marked or (case != "loop" and stack.endswith(f";main;{case}"))
    assert stack.count(";") < 20
