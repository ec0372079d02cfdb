"""libmemtrace.a and memtrace.h, as a program's build would use them."""

import os
import subprocess

import pytest

from harness import SOURCE

pytestmark = [pytest.mark.on("native", "armhf", "armel", "mipsel", "mips"), pytest.mark.unsanitized]


def link_and_run(target, source, *arguments):
    products = target.toolchain.build("libmemtrace.a")
    flags = subprocess.run(
        ["pkg-config", "--libs", f"--define-variable=libdir={products}", "memtrace-static"],
        env={**os.environ, "PKG_CONFIG_PATH": products / "preload/static"}, check=True,
        capture_output=True, text=True).stdout.split()
    # The archive among the flags makes a changed one count as a change.
    program = target.compile(source, "-static", *flags, products / "libmemtrace.a", name="static")
    collector = " ".join([*target.emulator, str(target.memtraced)])
    return target.trace([program, *arguments],
                        {"LD_PRELOAD": None, "MEMTRACE_COLLECTOR": collector})


@pytest.mark.unshared
def test_a_static_program_is_traced_like_a_dynamic_one(target):
    static = link_and_run(target, "known.c")
    dynamic = target.trace([target.compile("known.c")])
    assert (static.behaviour, static.messages) == (dynamic.behaviour, [])
    static.capture.check_whole()

    def from_main(capture, metric):
        return {stack.partition(";main;")[2]: value
                for stack, value in capture.folded(metric).items() if ";main;" in stack}

    for metric in "allocations", "live", "mapped":
        assert from_main(static.capture, metric) == from_main(dynamic.capture, metric) != {}


@pytest.mark.on("native", "board")
def test_a_static_program_has_marks_and_a_leak_scan(target):
    capture = link_and_run(target, "loser.c").check().capture
    assert [mark["label"] for mark in capture.report["marks"]] == ["names", "done"]
    assert 900 <= capture.under("lose_early", "leaked") <= 1000
    capture = link_and_run(target, "mixture.c", "pool").check().capture
    assert capture.under("main;use_pool", "leaked") == 0


@pytest.mark.on("native")
def test_pool_blocks_are_counted_apart_from_the_heap(target):
    capture = target.trace_unchanged([target.compile("mixture.c"), "pool"]).check().capture
    capture.check_whole()
    assert capture.under("main;use_pool", "pool") == 1500
    assert capture.under("main;use_pool", "live") == 3000
    assert capture.process()["peak_bytes"] == 3700


@pytest.mark.on("native glibc")
@pytest.mark.parametrize("compiler", ["gcc -x c -std=c89", "clang -x c", "g++ -x c++ -std=c++98"])
def test_the_header_is_clean_in_any_dialect(target, compiler):
    source = target.write("use", "#include <memtrace.h>\nint main(void) { memtrace_mark(0); "
                          "memtrace_pause(); memtrace_pool_free(0); return 0; }\n")
    target.run([*compiler.split(), "-Wall", "-Wextra", "-pedantic", "-Werror",
                f"-I{SOURCE}/preload", source, "-o", "plain"]).check()
    target.run(["./plain"]).check()
