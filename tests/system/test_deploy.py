"""From a host's name to a traced program."""

import os
import re
import shutil
import struct
import subprocess

import pytest

from harness import BUILD, MEMVIEW, SOURCE, wait_until
from harness.capture import Capture, memview
from scanning import leaks_by_function
from test_symbols import configure_ssh, start_dropbear

ARM, MIPS, SOFT, HARD, EABI = 40, 8, 0x200, 0x400, 0x05000000
here = pytest.mark.on("native glibc")


def install_kit(target, monkeypatch, name, products):
    """Those of `make kits` come first, if the build folder has them."""
    monkeypatch.setenv("XDG_DATA_HOME", str(target.folder / "data"))
    kit = target.folder / "data/memtrace/kits" / name
    kit.mkdir(parents=True)
    for file in "libmemtrace.so", "memtraced":
        shutil.copy(products / file, kit)
    return kit


def wrap(target, name, script):
    path = target.write(f"commands/{name}", f"#!/bin/bash\n{script}\n")
    path.chmod(0o755)


@pytest.fixture
def this_machine(target, monkeypatch):
    """Makes every host this machine, with a login that prints a banner."""
    wrap(target, "ssh", f'echo >>{target.folder}/logins; echo Welcome; exec sh -c "${{@: -1}}"')
    monkeypatch.setenv("PATH", f"{target.folder}/commands:{os.environ['PATH']}")
    monkeypatch.setenv("MEMTRACE_LISTEN", "off")


def pose_as(target, machine, bits, order, elf_machine, flags):
    word = "I" if bits == 32 else "Q"
    header = struct.pack(f"{order}4sBBB9xHHI3{word}I6H", b"\x7fELF", bits // 32, 1 + (order == ">"),
                         1, 2, elf_machine, 1, 0, 64, 0, flags, 64, 32 if bits == 32 else 56,
                         1, 0, 0, 0)
    path = target.write("header", header.ljust(64, b"\0"))
    wrap(target, "uname", f"echo {machine}")
    wrap(target, "dd", f'[ "$1" != if=/bin/sh ] || exec cat {path}; exec /bin/dd "$@"')


@here
@pytest.mark.parametrize("device, expected", [
    (("armv7l", 32, "<", ARM, EABI | HARD), "kit for .?armhf"),
    (("aarch64", 32, "<", ARM, EABI | HARD), "kit for .?armhf"),
    (("armv7l", 32, "<", ARM, EABI | SOFT), "kit for .?armel"),
    (("armv6l", 32, "<", ARM, EABI | HARD), "kit for .?armel"),
    (("armv5tejl", 32, "<", ARM, EABI), "kit for .?armel"),
    (("aarch64", 64, "<", 183, 0), "kit for .?aarch64"),
    (("x86_64", 32, "<", 3, 0), "kit for .?i686"),
    (("mips64", 32, ">", MIPS, 0x70001007), r"kit for .?mips\b"),
    (("mips64", 32, "<", MIPS, 0x80000027), "kit for .?mipsn32el"),
    (("mips64", 64, ">", MIPS, 0x80000007), r"kit for .?mips64\b"),
    (("mips", 32, "<", MIPS, 0x90001407), "not support MIPS release 6"),
    (("armv4tl", 32, "<", ARM, EABI), "not support ARMv4"),
    (("armv5teb", 32, ">", ARM, EABI), "not support big-endian ARM"),
    (("riscv64", 64, "<", 243, 5), "not support riscv64"),
], ids=lambda value: "-".join(map(str, value[:2] + value[4:])) if len(value) == 5 else "")
def test_the_kit_follows_the_programs_and_the_processor(target, this_machine, device, expected):
    pose_as(target, *device)
    done = memview("deploy", "board", target.folder / "bin")
    assert re.search(expected, done.stdout + done.stderr), done


@here
def test_the_armel_shim_takes_the_float_abi_of_a_hard_float_armv6(target, this_machine,
                                                                  monkeypatch):
    pose_as(target, "armv6l", 32, "<", ARM, EABI | SOFT)
    for name in "libmemtrace.so", "memtraced":
        target.write(f"soft/{name}", target.read("header"))
    install_kit(target, monkeypatch, "armel", target.folder / "soft")
    pose_as(target, "armv6l", 32, "<", ARM, EABI | HARD)
    done = memview("deploy", "board", target.folder / "bin")
    assert done.returncode == 1 and "The selftest failed" in done.stdout
    assert struct.unpack_from("<I", target.read("bin/libmemtrace.so"), 36) == (EABI | HARD,)


@here
def test_one_login_copies_tests_and_says_what_comes_next(target, this_machine, monkeypatch):
    install_kit(target, monkeypatch, "x86_64", BUILD)
    folder = target.folder / "bin"
    done = memview("deploy", "ssh://me@board:2222", folder)
    assert done.returncode == 0, done
    assert re.search("^ok +tracing", done.stdout, re.M) and "Welcome" not in done.stdout
    assert f"LD_PRELOAD={folder}/libmemtrace.so PROGRAM" in done.stdout
    assert f"'ssh -T -l me -p 2222 board {folder}/memtraced --stdio'" in done.stdout
    assert sorted(os.listdir(folder)) == ["libmemtrace.so", "memtraced"]
    assert target.read("logins") == b"\n"


@here
def test_a_copy_that_fails_leaves_nothing_and_runs_nothing(target, this_machine, monkeypatch):
    for name in "libmemtrace.so", "memtraced":
        target.write(f"lines/{name}", f"\ntouch {target.folder}/ran\n" * 5000)
    install_kit(target, monkeypatch, "lines", target.folder / "lines")
    wrap(target, "dd", '[[ $1 != bs=* ]] || { echo No space left >&2; exit 1; }; exec /bin/dd "$@"')
    done = memview("deploy", "--abi", "lines", "board", target.folder / "bin")
    assert done.returncode == 2 and "No space left" in done.stderr
    assert os.listdir(target.folder / "bin") == [] and not (target.folder / "ran").exists()


@here
@pytest.mark.parametrize("words, cause", [
    ([], "Usage"), (["a b"], "not of the form"), (["board", "bin"], "absolute path"),
    (["board", "/tmp/a;b"], "absolute path"), (["--abi", "..", "board"], "no kit for")])
def test_bad_operands_are_named(target, this_machine, words, cause):
    done = memview("deploy", *words)
    assert done.returncode == 2 and cause in done.stderr


@pytest.mark.on("board glibc")
def test_deploy_and_connect_show_a_leak(target, desktop, monkeypatch):
    lines, port = start_dropbear(target)
    if not (BUILD / "kits" / target.arch).exists():
        install_kit(target, monkeypatch, target.arch, target.toolchain.build("kit") / "kit")
    daemon = target.compile("leaks/shapes.c")
    only_ssh = configure_ssh(target.folder, lines).split(":")[0]
    monkeypatch.setenv("PATH", only_ssh)
    host = f"root@router:{port}"
    device = ["--connect", f"ssh://{host}"]
    assert f"run: memview deploy {host}" in memview("snapshots", *device).stderr

    for options, cause in ("noexec", "does not let programs run"), ("size=64k", "is full"):
        target.machine.shell(f"mkdir -p /mnt && mount -t tmpfs -o {options} none /mnt")
        done = memview("deploy", host, "/mnt")
        assert target.machine.shell("ls /mnt; umount /mnt") == b""
        assert done.returncode == 2 and f"/mnt {cause}" in done.stderr

    try:
        target.machine.shell("mkdir /tmp/memtraced.new")
        done = memview("deploy", host, timeout=300)
        assert done.returncode == 0 and "/tmp cannot be written" in done.stdout, done
        shim = re.search(r"LD_PRELOAD=(/dev/shm/\S+)", done.stdout)[1]
        assert f"memview --connect ssh://{host}" in done.stdout

        # The viewer comes first, so the program finds the collector that it has started.
        first = target.folder / "first"
        viewer = desktop.start([MEMVIEW, "record", "-o", first, *device],
                               {"PATH": only_ssh})
        wait_until(lambda: first.exists() and first.stat().st_size, "the viewer")
        program = target.start([daemon, "wait", "list"],
                               {"LD_PRELOAD": shim, "MEMTRACE_COLLECTOR": "/bin/false"})
        program.expect("ready")
        viewer.stop()
        assert "one was started" in Capture(first).view("report")
        assert b":1E36 " not in target.machine.shell("cat /proc/net/tcp*")

        out = target.folder / "out"
        done = memview("record", "-o", out, "--duration", "0.1", "--scan", *device)
        assert done.returncode == 0, done.stderr
        capture = target.open(out)
        capture.check_whole()
        [(function, size)] = leaks_by_function(capture).items()
        assert function == "lose_list" and size <= 4800
    finally:
        target.machine.shell("rm -rf /tmp/memtraced.new /dev/shm/*memtrace* /var/lib/memtrace")


@pytest.mark.on("board armhf glibc")
def test_script_deploys_with_own_toolchain(target):
    lines, port = start_dropbear(target)
    lines = [line for line in lines if "TTY" not in line]
    env = {**os.environ, "PATH": configure_ssh(target.folder, lines), "SSH": f"ssh -p {port}",
           "BUILD": BUILD / "device/deploy"}
    done = subprocess.run([SOURCE / "scripts/deploy", target.toolchain.triplet, "root@router",
                           target.folder / "bin"], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "INTERP" not in target.toolchain.tool("readelf", "-l", env["BUILD"] / "kit/memtraced")
    traced = {"LD_PRELOAD": target.folder / "bin/libmemtrace.so", "MEMTRACE_OUTPUT": "out"}
    assert target.run([target.compile("known.c")], traced).messages == []
    assert target.capture("out").process()["allocations"] == 1115
