"""What memtrace costs apart from each allocation: start-up, wake-ups, files and memory."""

import os
import re
import signal
import statistics
import subprocess
import time
from pathlib import Path

from harness import BUILD, wait_until
from harness.paths import PROGRAMS, SCRIPTS
from harness.toolchain import toolchain
from running import SHIM, build, scratch_folder, start

IDLE_SECONDS = 5


def field(pid: int, name: str) -> int:
    found = re.search(rf"^{name}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text(), re.M)
    assert found, name
    return int(found[1])


def start_collector(folder: Path) -> tuple[int, dict[str, str]]:
    env = {"MEMTRACE_LISTEN": "127.0.0.1:0", "MEMTRACE_STATE": str(folder)}
    pid = start([str(BUILD / "memtraced")], env, folder)
    wait_until(lambda: "listening" in (folder / "errors").read_text(), "the collector")
    return pid, {**env, "LD_PRELOAD": SHIM}


def print_start_up(traced: dict[str, str]) -> None:
    settings: dict[str, dict[str, str]] = {
        "plain": {}, "forwarding": {"LD_PRELOAD": build("forward.c", "-shared", "-fPIC")},
        "traced": traced, "no scan": {**traced, "MEMTRACE_SCAN": "off"}}
    times: dict[str, list[float]] = {name: [] for name in settings}
    for _ in range(300):
        for name, env in settings.items():
            started = time.perf_counter()
            os.waitpid(os.posix_spawn("/bin/true", ["true"], env), 0)
            times[name].append(time.perf_counter() - started)
            time.sleep(0.002)
    plain = statistics.median(times["plain"])
    for name in settings:
        median = statistics.median(times[name])
        print(f"| /bin/true, {name} | {median * 1e6:.0f} µs ({median / plain:.2f}×) |")


def own_kib(pid: int) -> int:
    """All but the pages of files, which other processes share and the kernel can drop."""
    return field(pid, "RssAnon") + field(pid, "RssShmem")


def print_daemon(folder: Path, collector: int, traced: dict[str, str]) -> None:
    program = [str(toolchain("x86_64").compile(PROGRAMS / "mixture.c", [], "mixture")), "stacks"]
    plain, daemon = start(program, {}, folder), start(program, traced, folder)
    time.sleep(2)
    before = field(collector, "voluntary_ctxt_switches")
    time.sleep(IDLE_SECONDS)
    wakes = field(collector, "voluntary_ctxt_switches") - before
    print(f"| Collector's wake-ups, with an idle daemon | {wakes / IDLE_SECONDS:.1f} a second |")
    print(f"| Memory added to a process with 32,800 stack nodes "
          f"| {own_kib(daemon) - own_kib(plain):,} KiB |")
    for pid in plain, daemon:
        os.kill(pid, signal.SIGTERM)


def print_sizes(folder: Path) -> None:
    for name in "armhf", "armel", "mipsel":
        products = Path(subprocess.check_output(
            [SCRIPTS / "build-device", name, BUILD / "device"], text=True).strip())
        sizes = []
        for file in "libmemtrace.so", "memtraced":
            toolchain(name).tool("strip", "-o", folder / "stripped", products / file)
            sizes.append(f"{(folder / 'stripped').stat().st_size / 1024:.0f} KiB")
        print(f"| Stripped shim and collector, {name} | {' and '.join(sizes)} |")


def print_footprint() -> None:
    print("| What | Measured |\n|---|--:|", flush=True)
    with scratch_folder() as folder:
        collector, traced = start_collector(folder)
        print_daemon(folder, collector, traced)
        print_start_up(traced)
        print_sizes(folder)
