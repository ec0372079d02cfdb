"""Names for real captures: with no set-up, over ssh, and against llvm-symbolizer."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from harness import wait_until
from harness.capture import Capture, memview
from harness.paths import PROGRAMS, SCRIPTS, SOURCE
from harness.toolchain import output_of

from chunks import packed_names
from resolver import list_differences


class Sensord:
    """A stripped daemon whose file is on the board alone."""

    def __init__(self, target):
        built = target.toolchain.compile(PROGRAMS / "sensord.c", ["-rdynamic"], "sensord")
        self.symbols = target.toolchain.tool("nm", "-S", built)
        target.toolchain.tool("strip", built, "-o", target.folder / "sensord")
        program = target.write("sensord", (target.folder / "sensord").read_bytes())
        program.unlink()
        target.run(["chmod", "+x", program]).check()
        listen, self.address = target.listen_address()
        self.env = {"MEMTRACE_LISTEN": listen, "MEMTRACE_KEY": "k"}
        self.job = target.start_traced([program], self.env)
        wait_until(lambda: "sensord" in target.run([target.memtraced, "status"], self.env).stdout,
                   "the collector")
        self.live = target.folder / "live"
        wait_until(self.has_queued, "sensord to allocate")

    def has_queued(self):
        capture = record(self.live, "--connect", self.address, "--key", "k", "--no-fetch")
        return capture.process()["allocations"] > 200

    def check_names(self, capture):
        """main and libc's functions are exported. poll_sensors is not, and makes three calls."""
        stacks = [stack.split(";") for stack in capture.folded("allocations")]
        assert any(re.fullmatch("_*v?asprintf", frame) for stack in stacks for frame in stack)
        start, size = (int(number, 16) for number in
                       re.search(r"(\w+) (\w+) t poll_sensors", self.symbols).groups())
        callees = [stack[stack.index("main") + 1] for stack in stacks if "main" in stack]
        [name] = {name for name in callees if name.startswith("sensord+")}
        assert start & ~1 <= int(name.split("+")[1], 16) < start + size


def record(path, *options):
    done = memview("record", "-o", path, "--duration", "0.3", *options)
    assert done.returncode == 0, done.stderr
    return Capture(path)


@pytest.mark.on("board glibc")
def test_a_recording_has_exported_names_with_no_set_up(target):
    sensord = Sensord(target)
    sensord.check_names(record(target.folder / "out", "--connect", sensord.address, "--key", "k"))


def start_dropbear(target):
    """Returns the lines of an ssh configuration that logs in there, and the port."""
    root = Path(output_of([SCRIPTS / "boards/unpack", target.toolchain.root.name, "dropbear-bin",
                           "libcrypt1", "libgmp10", "libtomcrypt1", "libtommath1", "zlib1g"]))
    libraries = [target.install(path) for path in root.glob("**/lib*.so.*") if path.is_symlink()]
    env = {"LD_LIBRARY_PATH": ":".join({str(path.parent) for path in libraries})}
    dropbear, keygen = (target.install(root / "usr" / name)
                        for name in ("sbin/dropbear", "bin/dropbearkey"))
    made = target.run([keygen, "-t", "ed25519", "-f", "host-key"], env).check().stdout
    host_key = re.search(r"ssh-ed25519 \S+", made)[0]
    (target.folder / "known").write_text(f"router {host_key}\n")
    output_of(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", target.folder / "id"])
    target.write(".ssh/authorized_keys", (target.folder / "id.pub").read_bytes())
    target.write("/etc/passwd", f"root:x:0:0:root:{target.folder}:/bin/sh\n")
    target.write("/etc/group", "root:x:0:\n")
    port = target.machine.free_port()
    server = target.start([dropbear, "-F", "-E", "-s", "-r", "host-key", "-p", port], env)
    wait_until(lambda: "Not backgrounding" in server.stderr, "dropbear")
    return ["HostName 127.0.0.1", "HostKeyAlias router", f"IdentityFile {target.folder}/id",
            f"UserKnownHostsFile {target.folder}/known", "IdentityAgent none", "BatchMode yes",
            "RequestTTY force"], port


def configure_ssh(folder, lines):
    """ssh finds its configuration through the password file, so a wrapper has to name ours."""
    (folder / "ssh-config").write_text("\n".join(["Host router", *lines, ""]))
    wrapper = folder / "wrappers/ssh"
    if not wrapper.exists():
        wrapper.parent.mkdir()
        wrapper.write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {folder}/ssh-config "$@"\n')
        wrapper.chmod(0o755)
    return f"{wrapper.parent}:{os.environ['PATH']}"


@pytest.mark.on("board armhf glibc")
def test_ssh_to_dropbear(target, monkeypatch):
    lines, port = start_dropbear(target)
    monkeypatch.setenv("PATH", configure_ssh(target.folder, lines))
    device = ["--connect", f"ssh://root@router:{port}"]
    assert "memtraced: not found" in memview("snapshots", *device).stderr

    # On a slow link only the daemon is fetched, since libc is in the sysroot.
    sensord = Sensord(target)
    target.run(["cp", target.memtraced, "/tmp/memtraced"]).check()
    throttle = f"{sys.executable} {SOURCE}/tests/symbols/throttle.py"
    configure_ssh(target.folder, [*lines, f"ProxyCommand sh -c 'socat - TCP:%h:%p | {throttle}'"])
    sysroot = ["--sysroot", target.toolchain.root]
    slow = record(target.folder / "out", *device, *sysroot)
    assert slow.report["complete"]
    sensord.check_names(Capture(slow.path, sysroot))

    configure_ssh(target.folder, lines)
    shutil.rmtree(os.environ["XDG_CACHE_HOME"])
    sensord.job.kill()
    wait_until(lambda: "death" in memview("snapshots", *device).stdout, "the snapshot")
    done = memview("snapshots", *device, "death", "-o", target.folder / "death")
    assert done.returncode == 0, done.stderr
    sensord.check_names(Capture(target.folder / "death"))
    target.run(["rm", "/tmp/memtraced"]).check()


@pytest.mark.on("native glibc", "qemu armhf glibc", "qemu mips glibc")
def test_llvm_agrees_at_every_address_in_a_capture(target):
    compared = 0
    for source, *arguments in [("sensord.c", 1), ("objects.cpp",), ("known.c",)]:
        capture = target.trace([target.compile(source), *arguments]).capture
        packed = target.folder / "packed"
        capture.view("pack", "-o", packed)
        names = packed_names(packed.read_bytes())
        modules = json.loads(capture.view("modules", "--json"))["modules"]
        for number, module in enumerate(modules, 1):
            if module["symbols"] != "lines":
                continue
            # The other names are those of variables that hold blocks.
            headers = target.toolchain.tool("readelf", "-lW", module["file"])
            start, size = (int(word, 16) for word in re.search(
                r"LOAD +\S+ (\S+) \S+ \S+ (\S+) R E", headers).groups())
            chains = {at: chain for (owner, at), chain in names.items()
                      if owner == number and start <= at <= start + size}
            # The call is a branch and its delay slot on MIPS, and at least two bytes elsewhere.
            back = 8 if target.arch == "mips" else 2
            calls = [address - back for address in chains]
            assert list_differences(Path(module["file"]), calls, [*chains.values()]) == []
            compared += len(chains)
    assert compared > 20
