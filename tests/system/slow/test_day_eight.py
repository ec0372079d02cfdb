"""Daemons that were started untraced and have grown: inspecting tells what grew and who holds it,
attaching tells the line, and their clients notice neither. With -s it prints its figures."""

import json
import re
import signal
import socket
import struct
import time

import pytest

from attaching import attach
from harness import wait_until
from harness.board import Board
from harness.target import Target
from harness.toolchain import target_table
from inspecting import PEER_LINE, Elder, has_size, inspect, scan_and_detach
from test_board_daemons import unpack, wait_for_listener

pytestmark = pytest.mark.on("board")

SPARE_KIB = 5000
PACKAGES = """mosquitto dnsmasq-base libatomic1 libcap2 libcom-err2 libdbus-1-3 libdlt2 libev4
    libgcrypt20 libgmp10 libgpg-error0 libgssapi-krb5-2 libhogweed6 libidn2-0 libjansson4
    libk5crypto3 libkeyutils1 libkrb5-3 libkrb5support0 liblz4-1 liblzma5 libmnl0
    libnetfilter-conntrack3 libnettle8 libnfnetlink0 libnftables1 libnftnl11 libnsl2 libssl3
    libsystemd0 libtirpc3 libunistring2 libuv1 libwebsockets17 libwrap0 libxtables12 libzstd1
    zlib1g""".split()


def install_stock(target, name):
    """Returns the daemon, and the variable by which it finds its libraries."""
    root = unpack(target, *PACKAGES)
    libraries = {path.name: path for path in root.glob("**/lib*.so.*")}
    program = root / "usr/sbin" / name
    needed = [program]
    for path in needed:
        names = re.findall(r"NEEDED.*\[(.*)\]", target.toolchain.tool("readelf", "-d", path))
        needed += [libraries[name] for name in names
                   if name in libraries and libraries[name] not in needed]
    folders = {str(target.install(path).parent) for path in needed}
    target.write("/etc/passwd", "root:x:0:0:root:/:/bin/sh\n")
    target.write("/etc/group", "root:x:0:\n")
    return program, {"LD_LIBRARY_PATH": ":".join(folders)}


class Broker:
    """mosquitto keeps every message for a subscriber that has gone away."""

    def __init__(self, target, start):
        program, env = install_stock(target, "mosquitto")
        self.port = target.machine.free_port()
        settings = target.write(f"{self.port}.conf", f"listener {self.port}\nuser root\n"
                                "allow_anonymous true\nmax_queued_messages 0\nlog_dest none\n")
        self.job = start([program, "-c", settings], env)
        wait_for_listener(target, self.job, self.port)
        with self.connect(b"absent", is_clean=False) as absent:
            self.exchange(absent, 0x82, b"\0\1" + self.text(b"alarm") + b"\1", b"\x90\3\0\1\1")
        self.publisher = self.connect(b"publisher", is_clean=True)

    @staticmethod
    def text(data):
        return struct.pack(">H", len(data)) + data

    @staticmethod
    def exchange(client, kind, body, answer, count=1):
        length = [len(body)] if len(body) < 128 else [len(body) % 128 + 128, len(body) // 128]
        client.sendall((bytes([kind, *length]) + body) * count)
        with client.makefile("rb") as replies:
            assert replies.read(len(answer) * count) == answer * count

    def connect(self, name, is_clean):
        client = socket.create_connection(("127.0.0.1", self.port), timeout=60)
        flags = bytes([4, 2 * is_clean, 0, 0])
        self.exchange(client, 0x10, self.text(b"MQTT") + flags + self.text(name), b"\x20\2\0\0")
        return client

    def grow(self, count):
        for _ in range(count // 10):
            self.exchange(self.publisher, 0x32, self.text(b"alarm") + b"\0\1" + b"x" * 800,
                          b"\x40\2\0\1", count=10)


class NameServer:
    """dnsmasq keeps every name in the files that appear in a folder."""

    def __init__(self, target, start):
        program, env = install_stock(target, "dnsmasq")
        self.target, self.port, self.count = target, target.machine.free_port(), 0
        self.folder = target.write(f"hosts-{self.port}/.keep", "").parent
        self.job = start([program, "-k", "-u", "root", "-g", "root", "-h", "-R", "-x", "",
                          "-8", "/dev/null", "-p", self.port, f"--hostsdir={self.folder}"], env)
        wait_for_listener(target, self.job, self.port)
        # Until it answers, it would read a new file as a part of its start.
        assert not self.knows("nobody.example")

    def knows(self, name):
        labels = b"".join(bytes([len(part)]) + part for part in name.encode().split(b"."))
        query = struct.pack(">6H", 7, 0x100, 1, 0, 0, 0) + labels + b"\0\0\1\0\1"
        with socket.create_connection(("127.0.0.1", self.port), timeout=60) as client:
            client.sendall(struct.pack(">H", len(query)) + query)
            with client.makefile("rb") as reply:
                answer = reply.read(struct.unpack(">H", reply.read(2))[0])
        assert answer[:2] == query[:2]
        return answer[6:8] == b"\0\1"

    def grow(self, count):
        # Its time grows with the square of their number, so they are few and long.
        names = [f"{self.count + i:06}.{('x' * 55 + '.') * 4}example" for i in range(count)]
        text = "".join(f"10.{i >> 16}.{i >> 8 & 255}.{i & 255} {name}\n"
                       for i, name in enumerate(names, self.count))
        self.count += count
        self.target.run(["mv", self.target.write("names", text), self.folder / str(self.count)])
        wait_until(lambda: self.knows(names[-1]), "the new names")


def read_table(capture, *options):
    return json.loads(capture.view("report", "--json", "--metric", "live", *options))["table"]


def check_total(target, inspected, traced, pid):
    """glibc records only the room that a block has. So for a like-for-like figure, the traced
    blocks in the heaviest groups' ranges of sizes count as the top of their range."""
    seen = inspected.process()["live_bytes"]
    rounded = asked = traced.process(pid=pid)["live_bytes"]
    for row in read_table(inspected)["rows"][:12]:
        sizes = re.fullmatch(r"\[blocks of (\d+) to (\d+) bytes\]", row["name"])
        if sizes and int(sizes[2]) <= 1024:
            same = read_table(traced, "--pid", pid, "--size", f"{sizes[1]}..{sizes[2]}")
            rounded += same["total_blocks"] * int(sizes[2]) - same["total"]
    print(f"\n{target.name}: inspected {seen} bytes; traced {asked} ({seen / asked - 1:+.2%}), "
          f"or {rounded} when rounded alike ({seen / rounded - 1:+.2%})")
    assert abs(seen / rounded - 1) < 0.02


def kill_traced(job):
    """A daemon that is asked to end would free its heap."""
    job.kill(signal.SIGKILL)
    return job.wait().capture


@pytest.mark.on("board glibc")
@pytest.mark.parametrize("kind, count, size", [(Broker, 2000, 801), (NameServer, 1500, None)],
                         ids=["mosquitto", "dnsmasq"])
def test_a_stock_daemon(target, kind, count, size):
    twin = kind(target, lambda command, env: target.start_traced(
        command, {**env, "MEMTRACE_SCAN": "off"}))
    twin.grow(count)
    traced = kill_traced(twin.job)

    daemon = kind(target, target.start)
    daemon.grow(count)
    inspected = inspect(target, daemon.job.pid)
    print(inspected.view("report"))
    check_total(target, inspected, traced, twin.job.pid)
    first = inspected.report["findings"][0]
    group = first["old_groups"][0]
    # The latest few may also have a holder of their own.
    assert first["kind"] == "held" and abs(group["blocks"] - count) < 20
    assert size is None or has_size(group, size)
    assert first["holders"]["paths"][0]["steps"][0]["kind"] == "variable"

    attach(target, daemon.job.pid, "out").check()
    daemon.grow(count // 10)
    attached = scan_and_detach(target, daemon.job.pid)
    daemon.grow(10)
    print(attached.view("report"))
    first = attached.report["findings"][0]
    assert first["old_groups"][0]["match"] == "size_and_holder"
    assert first["old_groups"][0]["blocks"] > count - 20
    stack = ";".join(frame["function"] for frame in reversed(first["stack"]))
    assert traced.under(stack, "live", "--pid", twin.job.pid) > 0.8 * group["bytes"]
    assert daemon.job.stop().status == 0


def test_a_threaded_daemon(target):
    elder = Elder(target, 40000)
    inspected = inspect(target, elder.pid)
    twin = target.start_traced(elder.command, {"MEMTRACE_SCAN": "off"})
    twin.expect("step 0\n")
    check_total(target, inspected, kill_traced(twin), twin.pid)
    first = inspected.report["findings"][0]
    assert first["verdict"].startswith("in a list from peers;")
    assert has_size(first["old_groups"][0], 48) and first["old_groups"][0]["blocks"] == 40000

    attach(target, elder.pid, "out").check()
    elder.step()
    first = scan_and_detach(target, elder.pid).report["findings"][0]
    assert (first["function"], first["line"]) == ("add_peers", PEER_LINE)
    assert first["old_groups"][0]["blocks"] == 40000
    elder.finish()


@pytest.mark.on("board glibc mipsel")
def test_a_board_that_is_nearly_full(target, folder):
    """It has 64 MiB, and the limits are the usual ones. The ARM board's kernel would leave too
    little of that for a large heap."""
    name = target.name
    board = Board(target_table()[target.arch][3], "--memory", "64")
    try:
        board.enter(folder)
        target = Target(name, target.toolchain, board, folder)
        memtraced = target.memtraced
        target.compile("heaps/elder.c")
        free = re.search(r"MemFree: +(\d+)", board.shell("cat /proc/meminfo").decode())
        count = (int(free[1]) - SPARE_KIB) * 1024 // 56 // 2 * 2
        elder = Elder(target, count, "nameless")
        began = time.monotonic()
        done = target.run([memtraced, "inspect", "-o", "out", elder.pid], timeout=300).check()
        print(f"\n{name}: {count} blocks, {time.monotonic() - began:.1f} s\n{done.stderr}")
        capture = target.capture("out", wait=False)
        print(capture.view("report"))
        first = capture.report["findings"][0]
        assert first["verdict"].startswith("in a list from peers;")
        assert first["old_groups"][0]["blocks"] == count
        assert "RSS is " in capture.view("report")
        elder.finish()
    finally:
        board.switch_off()
