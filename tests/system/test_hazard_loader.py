"""Libraries that come and go, and files with nothing to spare."""

import pytest

from harness import WORKLOADS, Capture
from hazards import (REAL_KERNEL, WITH_BIG_ENDIAN, build, exact, figure, library, plugin,
                     unchanged)

pytestmark = pytest.mark.on(*WITH_BIG_ENDIAN)


@pytest.fixture
def program(target):
    return build(target, "loading.c")


def place(target, name, data):
    path = target.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data)
    path.chmod(0o755)
    return target.install(path)


@pytest.mark.on(*REAL_KERNEL)
def test_iterating_loading_and_forking_at_once(target, program):
    other = target.library("plugin.c", name="libother.so")
    rounds = 15 if target.kind == "board" else 100
    capture = exact(unchanged(target, [program, "all-at-once", plugin(target), other, rounds]))
    assert capture.under("reload;plugin_allocate", "allocations") == 2 * rounds


def test_library_finds_its_plugin_by_runpath(target, program):
    runpath = "-Wl,--enable-new-dtags,-rpath,$ORIGIN"
    host = library(target, "host.c", runpath)
    if target.libc == "musl":  # Its dlopen goes by the program's RUNPATH, whoever calls.
        program = place(target, "private/loading", build(target, "loading.c", runpath).read_bytes())
    place(target, "private/libbeside.so", plugin(target).read_bytes())
    host = place(target, "private/libhost.so", host.read_bytes())
    capture = exact(unchanged(target, [program, "call", host, "host_allocate"]))
    assert capture.under("call_and_unload;host_allocate;plugin_allocate", "live") == 40


@pytest.mark.parametrize("flags", [(), ("-Wl,--build-id=none",)], ids=["build-id", "none"])
def test_plugins_at_the_same_address(target, program, flags):
    first, second = (target.library("plugin.c", f"-DNAME={name}", *flags, name=f"lib{name}.so")
                     for name in ("from_a", "from_b"))
    capture = exact(unchanged(target, [program, "replace", first, "from_a", second, "from_b"]))
    assert capture.under("main;replace;call_and_unload;from_a", "live") == 0x0101
    assert capture.under("main;replace;call_and_unload;from_b", "live") == 0x1010
    # musl never unloads, and qemu-user does not reuse addresses.
    assert figure(target, "same-address") or target.libc == "musl" or target.kind == "qemu"


@pytest.mark.parametrize("mode", ["auto", pytest.param("libunwind", marks=pytest.mark.not_on(
    "musl", "qemu"))])
def test_programs_own_unwinder_is_never_called(target, mode):
    program = build(target, "own-unwinder.c", "-rdynamic", "-funwind-tables")
    capture = exact(unchanged(target, [program, "plain"], {"MEMTRACE_UNWIND": mode}))
    assert capture.under("main;plain;leak", "live") == 1000


def without_sections(target, path):
    stripped = target.folder / "stripped"
    target.toolchain.tool("strip", "-o", stripped, path)
    data = bytearray(stripped.read_bytes())
    stripped.unlink()
    offset, counts = (slice(40, 48), slice(58, 64)) if data[4] == 2 else (slice(32, 36),
                                                                          slice(46, 52))
    del data[int.from_bytes(data[offset], "little" if data[5] == 1 else "big"):]
    for field in offset, counts:
        data[field] = bytes(field.stop - field.start)
    return place(target, f"bare/{path.name}", data)


def test_no_section_headers_and_no_build_id(target):
    originals = [build(target, "loading.c", "-Wl,--build-id=none"),
                 target.library("plugin.c", "-Wl,--build-id=none")]
    program, bare_plugin = (without_sections(target, path) for path in originals)
    recorded = exact(unchanged(target, [program, "call", bare_plugin, "plugin_allocate"]))
    folders = [word for path in originals for word in ("--debug-dir", path.parent)]
    capture = Capture(recorded.path, [*recorded.symbol_options, *folders])
    assert capture.under("main;call;call_and_unload;plugin_allocate", "live") == 40


@pytest.mark.on("qemu armhf glibc", "qemu mips64el glibc", "qemu aarch64 glibc")
@pytest.mark.parametrize("command", [
    ("lua5.4", "-e", "print(#string.rep('x', 9999):gsub('x', function() return {} and 'y' end))"),
    ("jq", "-n", "[range(200) | {a: tostring}] | group_by(.a) | length"),
    ("sqlite3", ":memory:", (WORKLOADS / "orders.sql").read_text().replace("300000", "300")),
], ids=lambda command: command[0])
def test_libunwind_mode_runs_stock_programs(target, command):
    name, *arguments = command
    stdin = arguments.pop() if name == "sqlite3" else ""
    done = target.trace_unchanged([target.stock(f"/usr/bin/{name}"), *arguments],
                                  {"MEMTRACE_UNWIND": "libunwind"}, stdin).check()
    # There it makes unaligned loads, which a kernel puts right and qemu-user does not.
    assert len(done.messages) == (target.arch == "mips64el")
    assert exact(done).process()["allocations"] > 100
