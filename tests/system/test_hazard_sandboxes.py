"""Programs that lock themselves in, and programs that the shim must stay out of."""

import re
import shutil

import pytest

from harness import PROGRAMS
from harness.toolchain import output_of
from hazards import (REAL_KERNEL, build, exact, library, manual_names, need_root, plugin,
                     unchanged, unchanged_in)

pytestmark = pytest.mark.on(*REAL_KERNEL)

OWN_CALLS = {"exit_group", "write", "writev", "pause", "kill", "sigreturn", "rt_sigreturn", "brk"}
MUSL_HEAP_CALLS = {"mmap", "mmap2", "munmap", "mprotect"}
FORK_CALLS = {"clone", "fork", "wait4", "set_robust_list", "set_tid_address", "gettid",
              "rt_sigprocmask"}


@pytest.fixture
def program(target):
    return build(target, "sandbox.c", "-funwind-tables")


def check_everything_is_named(done):
    capture = exact(done)
    assert capture.under("do_everything;leak", "live") == 1000
    assert capture.under("do_everything;plugin_allocate", "live") == 40
    assert capture.under("run_thread;in_thread", "allocations") == 1
    assert capture.under("in_child", "live") == 231


def test_descriptors_are_closed_and_reused(target, program):
    check_everything_is_named(unchanged(target, [program, "reuse-descriptors", plugin(target)]))


@pytest.mark.on(*REAL_KERNEL, "aarch64", "armhf")
@pytest.mark.not_on("musl")
def test_libunwind_leaves_descriptors_alone(target, program):
    done = unchanged(target, [program, "reuse-descriptors", plugin(target)],
                     {"MEMTRACE_UNWIND": "libunwind"})
    assert exact(done).under("leak", "live") == 1000


def test_standard_streams_are_closed_at_start(target, program):
    command = [program, "streams-were-closed", plugin(target)]
    check_everything_is_named(unchanged_in(target, "no-streams", command))


def test_chroot_and_setuid(target, program):
    need_root(target)
    check_everything_is_named(unchanged(target, [program, "jail", plugin(target)]))


def call_numbers(target, names):
    """Those of the calls that the target has."""
    probe = target.folder / "calls.c"
    probe.write_text("#include <sys/syscall.h>\n" + "".join(f"call SYS_{n}\n" for n in names))
    text = output_of([*target.toolchain.cc, "-E", "-P", probe])
    return [sum(map(int, re.findall(r"\d+", value)))
            for value in re.findall(r"^call\s+([\d\s()+]+)$", text, re.MULTILINE)]


def run_filtered(target, program, forks, extra_calls, env=None):
    own = OWN_CALLS | (MUSL_HEAP_CALLS if target.libc == "musl" else set())
    calls = call_numbers(target, own | extra_calls | (FORK_CALLS if forks else set()))
    command = [program, "filtered", plugin(target), "fork" if forks else "alone", *calls]
    return target.trace_unchanged(command, env, timeout=60).check()


@pytest.mark.parametrize("forks", [False, True], ids=["alone", "fork"])
def test_filter_allows_the_manuals_calls(target, program, forks):
    calls = manual_names("In any hook") | (manual_names("In a forked child") if forks else set())
    capture = exact(run_filtered(target, program, forks, calls))
    assert capture.under("filtered;plugin_allocate", "live", "--pid",
                         capture.process(origin="start")["pid"]) == 40
    assert capture.under("in_child", "live") == 231 * forks


@pytest.mark.parametrize("forks", [False, True], ids=["alone", "fork"])
def test_filter_allows_only_the_programs_calls(target, program, forks):
    capture = run_filtered(target, program, forks, set(), {"MEMTRACE_SYSCALLS": "none"}).capture
    process = capture.process()
    assert process["untraced_children"] == forks
    assert capture.under("filtered;leak", "live") == 1000
    assert capture.under("in_thread", "live") == 200
    # The free of a block whose allocation was dropped is unmatched.
    assert sum(process[field] for field in
               ("allocations", "frees", "unmatched_frees", "lost_events")) > 100_000


def test_filter_without_the_manuals_calls_is_fatal(target, program):
    """So the two tests above do test something."""
    calls = call_numbers(target, OWN_CALLS | MUSL_HEAP_CALLS)
    assert target.trace([program, "filtered", plugin(target), "alone", *calls]).status > 128


def check_cannot_see(target, command):
    plain = target.run(command).check()
    done = target.run([target.memtraced, "run", "-o", "run.memtrace", "--", *command],
                      {"LD_LIBRARY_PATH": target.shim.parent})
    assert done.behaviour == plain.behaviour
    capture = target.capture("run.memtrace")
    assert capture.process()["hidden_allocator"]
    assert "Cannot see this allocator" in capture.view("report")


def test_static_program_is_not_called_clean(target):
    check_cannot_see(target, [build(target, "mappings.c", "-static"), "model", 1, 1])


def test_own_malloc_is_not_called_clean(target):
    """Its first call comes from a constructor, and maps memory while it holds its lock."""
    early = library(target, "early.c")
    program = build(target, "heap.c", PROGRAMS / "hazards/bump.c", "-DLOCKED", "-fno-builtin",
                    "-Wl,--no-as-needed", early)
    check_cannot_see(target, [program, "grow"])


def test_shim_does_nothing_in_a_setuid_program(target):
    """The loader would ignore LD_PRELOAD, so this program is linked against the shim."""
    need_root(target)
    shim = target.folder / "libmemtrace.so"
    shutil.copy(target.shim, shim)
    target.install(shim)
    program = build(target, "start.c", "-Wl,--no-as-needed", target.shim,
                    f"-Wl,-rpath,{target.folder}")
    target.run(["sh", "-c", f"cp {program} setuid && mkdir -m 777 open"]).check()
    command = [target.folder / "setuid", "environment"]
    env = {"LD_PRELOAD": None, "MEMTRACE_COLLECTOR": target.memtraced}
    assert "MEMTRACE_SESSION" in target.trace(command, env).check().stdout

    target.run(["sh", "-c", "chown 65534 setuid && chmod 4755 setuid"]).check()
    done = target.trace(command, {**env, "MEMTRACE_OUTPUT": "open/setuid.memtrace"}).check()
    assert "MEMTRACE_SESSION" not in done.stdout and done.stderr == ""
    assert target.run(["ls", "open"]).stdout == ""
    check_cannot_see(target, [command[0], "plain"])
