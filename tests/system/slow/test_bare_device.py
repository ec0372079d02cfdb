"""One command takes a board that has never seen memtrace to a traced, stock dnsmasq, and names
come from files that are on the board alone."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from harness import BUILD, MEMVIEW, wait_until
from harness.capture import Capture, memview
from harness.paths import SCRIPTS
from harness.toolchain import output_of
from test_attach_remotely import no_display, start_collector, start_copy, succeed  # noqa: F401
from test_deploy import install_kit
from test_symbols import configure_ssh, start_dropbear

PACKAGES = """dnsmasq-base libcap2 libdbus-1-3 libgcrypt20 libgmp10 libgpg-error0 libhogweed6
    libidn2-0 libjansson4 liblz4-1 liblzma5 libmnl0 libnetfilter-conntrack3 libnettle8 libnfnetlink0
    libnftables1 libnftnl11 libsystemd0 libunistring2 libxtables12 libzstd1""".split()
HOSTS = 3000


def write_hosts(target, count):
    target.write("hosts", "".join(f"10.0.{number >> 8}.{number & 255} host{number}\n"
                                  for number in range(count)))
    target.run(["chmod", "644", "hosts"]).check()


@pytest.fixture
def router(target, monkeypatch):
    """Yields the options that reach it, and its dnsmasq, which has become the user nobody."""
    root = Path(output_of([SCRIPTS / "boards/unpack", target.toolchain.root.name, *PACKAGES]))
    lines, port = start_dropbear(target)  # It also installs every library that is unpacked.
    monkeypatch.setenv("PATH", configure_ssh(target.folder, lines))
    if not (BUILD / "kits" / target.arch).exists():
        install_kit(target, monkeypatch, target.arch, target.toolchain.build("kit") / "kit")
    target.machine.shell("echo nobody:x:65534:65534::/:/bin/false >>/etc/passwd; "
                         "echo nogroup:x:65534: >>/etc/group")
    write_hosts(target, HOSTS)
    folders = {str(path.parent) for path in root.glob("**/lib*.so.*")}
    dnsmasq = target.start(
        [target.install(root / "usr/sbin/dnsmasq"), "--keep-in-foreground", "--log-facility=-",
         "--no-resolv", "--no-hosts", "--group=nogroup", "--pid-file=",
         "--listen-address=127.0.0.1", f"--addn-hosts={target.folder}/hosts"],
        {"LD_LIBRARY_PATH": ":".join(folders)})
    dnsmasq.expect(f"{HOSTS} names")
    yield ["--connect", f"ssh://root@router:{port}"], dnsmasq
    target.machine.shell("rm -rf /tmp/memtraced /tmp/libmemtrace.so /var/lib/memtrace")


@pytest.mark.on("board glibc")
def test_attach_is_the_whole_job(target, desktop, router):
    device, dnsmasq = router
    out = target.folder / "out"
    settings = {name: os.environ.get(name) for name in ("PATH", "XDG_DATA_HOME", "XDG_CACHE_HOME")}
    viewer = desktop.start([MEMVIEW, "attach", *device, "dnsmasq", "-o", out], settings)
    viewer.expect("has no memtrace; deploying it")
    viewer.expect(f"attached to dnsmasq (pid {dnsmasq.pid})", timeout=300)
    wait_until(lambda: out.exists() and out.stat().st_size, "the recording")
    write_hosts(target, 2 * HOSTS)
    dnsmasq.kill(signal.SIGHUP)
    dnsmasq.expect(f"{2 * HOSTS} names")
    assert f"Copied the kit for {target.arch} to /tmp" in viewer.stop().check().stderr
    assert "one was started" not in Capture(out).view("report")
    process = Capture(out).process(pid=dnsmasq.pid)
    assert process["allocations"] >= 2 * HOSTS and process["unmatched_frees"] == 0
    assert process["complete_stack_share"] > 0.99

    assert "detached from dnsmasq" in memview("detach", *device, "dnsmasq").stdout
    done = memview("inspect", *device, "dnsmasq")
    assert done.returncode == 0 and "deploying" not in done.stderr, done
    assert int(re.search(r"in (\d+) blocks", done.stderr)[1]) >= 2 * HOSTS
    write_hosts(target, 7)
    dnsmasq.kill(signal.SIGHUP)
    dnsmasq.expect(" 7 names")


@pytest.mark.on("board armhf glibc")
def test_old_blocks_are_named_from_a_program_that_is_in_no_stack(target):
    start_copy(target, "alone")
    (target.folder / "alone").unlink(missing_ok=True)
    device = ["--connect", start_collector(target, "--allow-events", "all"), "--key", "sesame",
              "--sysroot", target.toolchain.root]
    assert "peers" not in succeed("inspect", *device, "--no-fetch", "alone").stdout
    for command in "inspect", "attach":
        assert "peers" in succeed(command, *device, "alone").stdout
        shutil.rmtree(os.environ["XDG_CACHE_HOME"])
