"""Collectors and `memview serve` on loopback. Run alone, it measures the latter's use of memory.

Usage: fleet.py DEVICES SECONDS
"""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from tools import BUILD, MEMVIEW

KEY = "fleet-key"
T = TypeVar("T")


def wait_for(condition: Callable[[], T], seconds: float = 120) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.2)
    return result


def fetch(url: str | urllib.request.Request) -> bytes:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=60) as page:
        return bytes(page.read())


class Fleet:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.url = ""
        self.collectors: dict[str, subprocess.Popen[bytes]] = {}
        self._jobs: list[subprocess.Popen[bytes]] = []
        self._ports: list[socket.socket] = []

    def start(self, *command: str | Path, **options: Any) -> "subprocess.Popen[bytes]":
        self._jobs.append(subprocess.Popen(command, **options))
        return self._jobs[-1]

    def reserve_address(self) -> str:
        """Holds a port without listening, which leaves it to a server that also reuses it."""
        holder = socket.socket()
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        self._ports.append(holder)
        return f"127.0.0.1:{holder.getsockname()[1]}"

    def add_device(self, address: str = "", key: str = KEY) -> str:
        """It does not watch the system, which for a hundred would be all of this machine's work."""
        address = address or self.reserve_address()
        collector = self.collectors[address] = self.start(
            BUILD / "memtraced", "--listen", address, stderr=subprocess.PIPE,
            env={**os.environ, "MEMTRACE_KEY": key, "MEMTRACE_SYSTEM": "0",
                 "MEMTRACE_SNAPSHOT": "off",
                 "MEMTRACE_STATE": str(self.folder / address)})
        assert collector.stderr and collector.stderr.readline()
        return address

    def trace(self, address: str, *command: str | Path) -> "subprocess.Popen[bytes]":
        return self.start(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={
            **os.environ, "LD_PRELOAD": str(BUILD / "libmemtrace.so"), "MEMTRACE_LISTEN": address})

    def serve(self, *arguments: str | Path) -> "subprocess.Popen[bytes]":
        log = self.folder / "serve.log"
        with log.open("w") as file:
            server = self.start(MEMVIEW, "serve", "--listen", "0", "--key", KEY, *arguments,
                                stderr=file)
        found = wait_for(lambda: re.search(r"(http://\S+)/metrics", log.read_text()))
        assert found
        self.url = found[1]
        return server

    def metrics(self) -> dict[str, float]:
        rows = [line.rsplit(" ", 1) for line in fetch(self.url + "/metrics").decode().splitlines()]
        return {name: float(value) for name, value in rows if not name.startswith("#")}

    def close(self) -> None:
        for job in reversed(self._jobs):
            job.kill()
            job.wait()
        for holder in self._ports:
            holder.close()


def describe_use(pid: int) -> str:
    process = Path(f"/proc/{pid}")
    rss = re.findall(r"VmRSS:\s+(\d+)", (process / "status").read_text())[0]
    ticks = sum(map(int, (process / "stat").read_text().split()[13:15]))
    files = list((process / "fd").iterdir())
    disk = 0
    for file in files:
        try:
            disk += file.stat().st_size
        except FileNotFoundError:
            pass
    return (f"RSS {rss} KiB, {len(files)} descriptors, disk {disk // 1024} KiB, "
            f"CPU {ticks / os.sysconf('SC_CLK_TCK'):.1f} s")


def measure(devices: int, seconds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        fleet = Fleet(Path(folder))
        try:
            for _ in range(devices):
                fleet.trace(fleet.add_device(), "sqlite3")
            server = fleet.serve("--interval", "0.5", *fleet.collectors)
            for step in range(1, 7):
                time.sleep(seconds / 6)
                fetch(f"{fleet.url}/debug/pprof/heap?device={next(iter(fleet.collectors))}")
                up = sum(value for name, value in fleet.metrics().items() if "_up{" in name)
                print(f"{step * seconds // 6} s: {up:.0f} up, {describe_use(server.pid)}")
        finally:
            fleet.close()


if __name__ == "__main__":
    measure(int(sys.argv[1]), int(sys.argv[2]))
