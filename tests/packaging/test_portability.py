"""The kits on the poorest processors, and builds with other tools than Debian 12's. This is slow,
and needs `make dist`, `make kits` and micromamba."""

import os
import re
import shutil

import pytest

from harness.capture import Capture
from harness.paths import PROGRAMS
from harness.toolchain import target_table, toolchain
from project import BUILD, JOBS, TOP, VERSION, run

# The two calls that came between the headers of Linux 2.6.32 and those of 3.2.
CALLS_OF_3_2 = "-D__NR_prlimit64=302 -D__NR_process_vm_readv=310"
# A target, and the kinds of flags that a system's own build gives to every package there.
SYSTEMS = {
    "yocto": ("armhf", "-O2 -mthumb -fstack-protector-strong -D_FORTIFY_SOURCE=2 -D_TIME_BITS=64 "
              "-D_FILE_OFFSET_BITS=64", "-Wl,-O1,--hash-style=gnu,--as-needed,-z,relro,-z,now"),
    "openwrt": ("mipsel-musl", "-Os -mips32r2 -mtune=24kc -fno-caller-saves -fno-plt "
                "-fstack-protector -D_FORTIFY_SOURCE=1", "-Wl,-z,now,-z,relro"),
}


def trace_known(target, products, folder, cpu=()):
    """Requires exact figures of known.c, with the two files in `products`."""
    tools = toolchain(target)
    program = tools.compile(PROGRAMS / "known.c", [], "known")
    variables = {"MEMTRACE_OUTPUT": str(folder / "out"), "MEMTRACE_STATE": str(folder)}
    preload = f"LD_PRELOAD={products}/libmemtrace.so"
    if tools.emulator:
        emulator = [shutil.which(tools.emulator), *cpu, "-L", str(tools.root)]
        variables["MEMTRACE_COLLECTOR"] = " ".join([*emulator, f"{products}/memtraced"])
        command = [*emulator, "-E", preload, program]
    else:
        command = ["env", preload, program]
    assert run("sh", "-c", '"$@"; echo $?; flock "$MEMTRACE_OUTPUT" true', "sh", *command,
               env=variables, timeout=300) == "5\n"
    process = Capture(folder / "out").process()
    assert (process["allocations"], process["live_bytes"]) == (1115, 7400)
    assert process["complete_stack_share"] == 1 and process["scan"]


def build_device_side(folder, *options):
    run(TOP / "scripts/configure-in", folder, "--disable-viewer", "--without-zstd", *options)
    run("make", JOBS, "all", "kit", cwd=folder)
    return folder / "kit"


def fetch(folder, *packages):
    run("micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", *packages)
    return folder


@pytest.mark.parametrize("target", [name for name in target_table() if "2.17" not in name])
def test_kit_traces_its_abi(target, tmp_path):
    trace_known(target, BUILD / "kits" / toolchain(target).arch, tmp_path)


@pytest.mark.parametrize("abi", [name for name in target_table() if "-" not in name])
def test_kit_asks_nothing_of_the_device(abi):
    tools, kit = toolchain(abi), BUILD / "kits" / abi
    for name in "libmemtrace.so", "memtraced":
        assert not re.search("NEEDED|VERNEED|INTERP", tools.tool("readelf", "-dl", kit / name))
    imports = tools.tool("nm", "-D", "--undefined-only", kit / "libmemtrace.so").split()
    assert imports == ["w", "dl_iterate_phdr", "w", "environ"]


@pytest.mark.parametrize("target, cpu", [("mipsel-musl", "24Kc"), ("armel", "arm926")])
def test_kit_needs_no_fpu(target, cpu, tmp_path):
    trace_known(target, BUILD / "kits" / toolchain(target).arch, tmp_path, ["-cpu", cpu])


def test_gcc_7_with_glibc_2_17_and_old_kernel_headers(tmp_path):
    compiler = fetch(tmp_path / "gcc", "gcc_impl_linux-64=7", "sysroot_linux-64=2.17")
    [headers] = fetch(tmp_path / "headers", "kernel-headers_linux-64=2.6.32").glob("*/sysroot")
    kit = build_device_side(tmp_path / "build", f"CC={compiler}/bin/x86_64-conda-linux-gnu-gcc",
                            f"CPPFLAGS=-isystem {headers}/usr/include {CALLS_OF_3_2}")
    for target in "x86_64", "x86_64-musl":
        trace_known(target, kit, tmp_path)


def test_clang_with_hardening(tmp_path):
    kit = build_device_side(tmp_path / "build", "--enable-werror", "CC=clang",
                            "CFLAGS=-O2 -fstack-protector-strong -D_FORTIFY_SOURCE=2")
    for target in "x86_64", "x86_64-musl":
        trace_known(target, kit, tmp_path)


def test_uclibc_toolchain(tmp_path):
    kit = toolchain("armhf-uclibc").build("kit") / "kit"
    for target in "armhf-uclibc", "armhf":
        trace_known(target, kit, tmp_path)


@pytest.mark.parametrize("system", SYSTEMS)
def test_flags_of_a_build_system(system, tmp_path):
    target, cflags, ldflags = SYSTEMS[system]
    tools = toolchain(target)
    kit = build_device_side(tmp_path / "build", f"--host={tools.triplet}", "--enable-werror",
                            "--disable-dependency-tracking", f"CC={' '.join(tools.cc)}",
                            f"CFLAGS={cflags}", f"LDFLAGS={ldflags}")
    trace_known(target, kit, tmp_path)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, for chroot")
def test_memview_builds_on_debian_13(tmp_path):
    """It has GCC 14 and Capstone 5."""
    wanted = re.search(r"\[build\]\n(.*?)\n\n", (TOP / "scripts/packages").read_text(), re.S)[1]
    root = tmp_path / "root"
    run(TOP / "scripts/boards/release", "trixie", root, *wanted.split())
    run("tar", "xf", BUILD / f"memtrace-{VERSION}.tar.gz", cwd=root)
    run("chroot", root, "sh", "-ec", "cd /memtrace-*; ./configure --enable-werror CFLAGS=-O1; "
        f"make {JOBS} memview; ./memview report tests/captures/v2-mipsel-growth.memtrace")
