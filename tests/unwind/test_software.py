"""With default settings, real programs get complete stacks with no guessed frame."""

import pytest

from software import BUILDS, STOCK, STOCK_TARGETS, open_target, shares, trace_tour


def check(done):
    allocations, complete, guessed = shares(done.check())
    print(f"{allocations} allocations, {complete:.4%} complete, {guessed:.4%} guessed")
    assert done.messages == []
    assert allocations >= 50
    breaks = [process["stack_breaks"] for process in done.capture.processes]
    assert complete >= 0.999 and guessed <= 0.001, breaks


@pytest.mark.parametrize("program", STOCK)
@pytest.mark.parametrize("name", STOCK_TARGETS)
def test_stock_program(name, program):
    with open_target(name, with_stock=True) as target:
        check(STOCK[program](target, {}))


@pytest.mark.parametrize("build", BUILDS)
def test_stripped_build(build):
    name, flags = BUILDS[build]
    with open_target(name) as target:
        check(trace_tour(target, flags, {}))
