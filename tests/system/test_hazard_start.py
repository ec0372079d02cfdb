"""The shim starts among other libraries, and leaves no trace that a program would trip over."""

import re

import pytest

from hazards import (REAL_KERNEL, build, exact, library, manual_names, plugin, unchanged,
                     unchanged_in, with_library)

pytestmark = [pytest.mark.on(*REAL_KERNEL), pytest.mark.unsanitized]

EITHER_ORDER = pytest.mark.parametrize("first", [True, False], ids=["before", "after"])


def check_early_blocks(done):
    capture = exact(done)
    assert capture.under("construct;in_constructor", "live") == 300
    assert capture.under("in_constructor", "allocations") == 3
    assert capture.under("destruct;in_destructor", "live") == 100
    assert capture.under("main;plain;leak", "live") == 1000
    return capture


def with_early(target, action, first=False):
    other = library(target, "early.c")
    return with_library(target, [build(target, "start.c"), "plain"], other, first,
                        {"EARLY": action})


@EITHER_ORDER
def test_constructors_and_destructors_are_counted_once(target, first):
    assert check_early_blocks(with_early(target, "", first)).under("construct", "live") == 300


def test_threads_that_allocate_while_the_shim_starts(target):
    capture = check_early_blocks(with_early(target, "threads"))
    assert capture.under("in_early_thread", "live") == 400_000


@pytest.mark.parametrize("action", ["setenv", "clearenv", "overwrite", "move", "dlerror"])
def test_first_hook_comes_at_a_bad_time(target, action):
    check_early_blocks(with_early(target, action))


def test_block_from_the_shims_lookups_never_reaches_free(target):
    other = library(target, "wrapper.c")
    done = with_library(target, [build(target, "start.c"), "lookup-blocks"], other, False)
    capture = exact(done)
    assert capture.under("allocate_in_lookup", "allocations") == 0
    assert capture.under("lookup_blocks", "allocated") == 5000
    assert capture.under("lookup_blocks", "live") == 0


@EITHER_ORDER
def test_second_library_wraps_the_same_functions(target, first):
    other = library(target, "wrapper.c")
    capture = exact(with_library(target, [build(target, "start.c"), "wrapped"], other, first))
    assert capture.under("wrapped;leak", "live") == 1000
    assert capture.under("main;wrapped", "mapped") == 3 * 4096


def test_many_libraries_with_thread_local_variables(target):
    other = library(target, "local-plugin.c")
    capture = exact(unchanged(target, [build(target, "start.c"), "thread-locals", other]))
    own = {stack: size for stack, size in capture.folded("live").items()
           if stack.endswith("allocate_with_local")}
    assert sorted(own.values()) == [480, 480]

    headers = target.toolchain.tool("readelf", "-lW", target.shim)
    assert int(re.search(r"TLS +(?:\S+ +){4}(\S+)", headers)[1], 16) <= 128
    assert "tls_get_addr" not in target.toolchain.tool("nm", "-D", target.shim)


def test_threads_descriptors_children_and_signals_are_the_same(target):
    command = [build(target, "start.c"), "census", plugin(target)]
    exact(unchanged(target, command))
    exact(unchanged_in(target, "odd-signals", command))


def test_environment_gains_one_variable(target):
    done = target.trace([build(target, "start.c"), "environment"]).check()
    plain = target.run([build(target, "start.c"), "environment"]).check()
    added = set(done.stdout.splitlines()) ^ set(plain.stdout.splitlines())
    given = {"LD_PRELOAD", "MEMTRACE_OUTPUT", "MEMTRACE_COLLECTOR"}
    assert {entry.split("=")[0] for entry in added} - given == {"MEMTRACE_SESSION"}


@pytest.mark.on("native")
def test_manual_lists_the_exports(target):
    lines = target.toolchain.tool("nm", "-D", "--defined-only", target.shim).splitlines()
    exports = {line.split()[-1] for line in lines}
    operators = {name for name in exports if re.match("_Z(n[wa]|d[la])", name)}
    listed = manual_names("Exported symbols")
    assert (len(operators), exports - operators) == (20, listed)
