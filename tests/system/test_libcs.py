"""One shim serves every libc of its ABI. `make check-libcs` runs this on those of other systems."""

import pytest

from harness import WORKLOADS
from hazards import build, exact, library, unchanged, with_library
from scanning import LOST, WITHOUT_STOPPING, expect_leaks

pytestmark = [pytest.mark.on("native", "qemu armhf", "qemu mipsel", "qemu aarch64"),
              pytest.mark.unsanitized]

STOCK_COMMANDS = {
    "lua5.4": (["-e", "t = {} for i = 1, 500 do t[i] = tostring(i) end print(#t)"], ""),
    "jq": (["-n", "[range(200) | {a: tostring}] | group_by(.a) | length"], ""),
    "sqlite3": ([":memory:"], (WORKLOADS / "orders.sql").read_text().replace("300000", "300")),
    "locale": (["-k", "LC_TIME"], ""),
    "getent": (["passwd", "root"], ""),
    "iconv": (["-f", "UTF-8", "-t", "UCS-2"], "text"),
}


@pytest.mark.unshared
def test_leaks_are_told_from_blocks_that_are_held(target):
    shapes = WITHOUT_STOPPING if target.kind == "qemu" else list(LOST)
    command = [target.compile("leaks/shapes.c"), "exit", *shapes]
    expect_leaks(target, lambda: target.trace(command).check().capture, shapes).check_whole()


@pytest.mark.on("foreign glibc")
def test_stock_programs(target):
    root = target.toolchain.root
    names = [name for name in STOCK_COMMANDS if (root / "usr/bin" / name).exists()]
    assert len(names) >= 3
    loader = [] if target.emulator else [root / "lib64/ld-linux-x86-64.so.2", "--library-path",
                                         f"{root}/lib64:{root}/usr/lib64"]
    for name in names:
        arguments, stdin = STOCK_COMMANDS[name]
        done = target.trace_unchanged([*loader, root / "usr/bin" / name, *arguments], stdin=stdin)
        assert done.check().messages == []
        done.capture.check_whole()
        assert done.capture.process()["scan_refusal"] is None
        # iconv never closes its converter.
        assert all("iconv_open" in stack for stack in done.capture.folded("leaked")), name


def test_aligned_blocks_are_served(target):
    capture = exact(unchanged(target, [target.compile("aligned.c")]))
    assert capture.under("allocate", "allocations") == 1003
    assert capture.under("allocate", "live") == 300


@pytest.mark.on("native")
def test_calloc_makes_no_page_resident(target):
    source = target.write("large.c", """#include <stdlib.h>
        #include <sys/resource.h>
        void *volatile block;
        int main(void) { struct rusage before, after;
            block = malloc(1); getrusage(RUSAGE_SELF, &before);
            block = calloc(1, 200 << 20); getrusage(RUSAGE_SELF, &after);
            return !block || after.ru_maxrss - before.ru_maxrss > 50 << 10; }""")
    unchanged(target, [target.compile(source)])


def test_a_plugin_brings_threads(target):
    plugin = library(target, "late-threads.c", "-lrt")
    command = [target.compile("loader.c"), plugin, "use_threads", 0]
    capture = exact(unchanged(target, command))
    assert capture.under("run;in_thread", "live") == 100
    assert capture.process()["complete_stack_share"] == 1


def test_the_exit_follows_every_destructor(target):
    command = [build(target, "start.c"), "plain"]
    capture = exact(with_library(target, command, library(target, "early.c"), False))
    assert capture.under("in_destructor", "live") == 100
    assert capture.under("construct", "live") == 300


def test_the_program_sees_its_session(target):
    done = target.trace([build(target, "start.c"), "environment"]).check()
    assert "\nMEMTRACE_SESSION=" in done.stdout


@pytest.mark.on("foreign glibc")
def test_clearing_stays_inside_the_blocks_of_mcheck(target):
    if target.name.endswith("2.41"):
        pytest.skip("this glibc has no malloc hooks")
    capture = exact(unchanged(target, [build(target, "checked-heap.c", "-lmcheck")]))
    assert capture.under("main", "allocations") == 128


@pytest.mark.on("glibc")
def test_a_libc_that_is_too_old_is_named(target):
    source = target.write("old.c", 'const char *gnu_get_libc_version(void) { return "2.9"; }')
    preload = f"{target.shim}:{target.library(source)}"
    done = target.trace([target.compile("family.c")], {"LD_PRELOAD": preload})
    assert done.status == 7
    [message] = done.messages
    assert "the C library is not glibc 2.17" in message and "running untraced" in message
