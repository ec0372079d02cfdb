"""The collector's memory and time for large heaps, for their scans, and for idle processes."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

from footprint import field, own_kib, start_collector
from harness import BUILD, wait_until
from harness.paths import PROGRAMS
from harness.toolchain import toolchain
from running import build, scratch_folder, start

HEAPS = [(1_000_000, 16, 48), (10_000_000, 16, 48), (1_000_000, 48, 48), (1_000_000, 200, 400),
         (200_000, 16, 8000)]
IDLE_PROCESSES = 50


def cpu_seconds(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def ask(word: str, env: dict[str, str]) -> str:
    settings = {name: value for name, value in env.items() if name != "LD_PRELOAD"}
    return subprocess.check_output([BUILD / "memtraced", word], env=settings, text=True)


def measure_heap(count: int, least: int, most: int) -> list[float]:
    """Returns the numbers of a row."""
    with scratch_folder() as folder:
        collector, env = start_collector(folder)
        empty_kib = field(collector, "RssAnon")
        program = start([build("heap.c"), str(count), str(least), str(most)],
                        {**env, "MEMTRACE_PAUSE": "60s"}, folder)
        wait_until(lambda: " ms" in (folder / "errors").read_text(), "the heap", timeout=300)
        wait_ms = float((folder / "errors").read_text().split()[-2])
        assert not re.search(r" [1-9]\d* events lost", ask("status", env))
        seconds = cpu_seconds(collector) + cpu_seconds(program)
        held_kib = field(collector, "RssAnon") - empty_kib
        Path(f"/proc/{collector}/clear_refs").write_text("5")
        before_kib = field(collector, "VmHWM")
        pause = re.search(r"(\d+) ms", ask("scan", env))
        assert pause
        scan_kib = field(collector, "VmHWM") - before_kib
        return [seconds, held_kib * 1024 / count, wait_ms, scan_kib, float(pause[1])]


def measure_idle_kib() -> float:
    with scratch_folder() as folder:
        collector, env = start_collector(folder)
        command = [str(toolchain("x86_64").compile(PROGRAMS / "waiter.c", [], "waiter"))]
        pids = []
        kib = []
        for count in 1, IDLE_PROCESSES:
            pids += [start(command, env, folder) for _ in range(count)]
            wait_until(lambda: ask("status", env).count("waiter") >= min(len(pids), 10), "them")
            time.sleep(5)
            kib.append(own_kib(collector))
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
        return (kib[1] - kib[0]) / IDLE_PROCESSES


def print_scale(repeat: int) -> None:
    print("\n| Blocks | Bytes each | CPU seconds | Collector's bytes a block | Longest wait, ms "
          "| Scan's KiB | Pause, ms |\n|--:" + "|--:" * 6 + "|", flush=True)
    for count, least, most in HEAPS:
        columns = zip(*(measure_heap(count, least, most) for _ in range(repeat)))
        cells = [f"{min(column):,.{digits}f}–{max(column):,.{digits}f}"
                 for column, digits in zip(columns, [2, 1, 0, 0, 0])]
        print(f"| {count:,} | {least}–{most} | {' | '.join(cells)} |", flush=True)
    print(f"\nAn idle process takes {measure_idle_kib():.0f} KiB of the collector's and shared "
          "memory.")
