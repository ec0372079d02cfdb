"""Compares CPU samples with perf's on this machine: `make bench-perf`, or name some workloads.

For agreement, both sample the same run. For cost, each samples a run of its own at 1 kHz. No run
has the shim. Functions are the ranges of .eh_frame, so stripped programs have them too."""

import bisect
import collections
import contextlib
import functools
import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable

from decoder import Cursor, text
from harness.paths import BUILD, MEMVIEW
from harness.workloads import NAMES, workload
from recording import Recording

Counts = collections.Counter[str]
Tool = Callable[[int], list[str]]
SIGMAS = 3.5  # Fifty functions are compared, so chance alone would often pass 3.
ATTACH_SECONDS = 2


def ours(hz: int) -> Tool:
    return lambda pid: [str(BUILD / "memtraced"), "-o", "out.memtrace", "--cpu", str(hz),
                        "--attach", str(pid)]


def perf(hz: int) -> Tool:
    return lambda pid: ["perf", "record", "-qN", "-e", "cpu-clock", "-F", str(hz), "--call-graph",
                        "dwarf", "-o", "perf.data", "-p", str(pid)]


def cpu_seconds(process: "subprocess.Popen[bytes]") -> float:
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, process.args
    return float(usage.ru_utime + usage.ru_stime)


def run(name: str, *tools: Tool) -> list[float]:
    """Returns the CPU time of the workload, and of each tool."""
    load = workload(name)
    Path("input").write_text(load.stdin)
    with open("input") as stdin:
        program = subprocess.Popen(["sh", "-c", 'kill -STOP $$; exec "$@"', "", *load.command],
                                   stdin=stdin, stdout=subprocess.DEVNULL,
                                   env={**os.environ, **load.env})
    os.waitpid(program.pid, os.WUNTRACED)
    samplers = [subprocess.Popen(tool(program.pid)) for tool in tools]
    time.sleep(ATTACH_SECONDS if tools else 0)
    program.send_signal(signal.SIGCONT)
    return [cpu_seconds(process) for process in (program, *samplers)]


def convert(command: list[str], output: str) -> float:
    with open(output, "w") as file:
        return cpu_seconds(subprocess.Popen(command, stdout=file, stderr=subprocess.DEVNULL))


@functools.cache
def function_starts(path: str) -> list[int]:
    frames = subprocess.run(["readelf", "--debug-dump=frames,no-follow-links", path],
                            capture_output=True, text=True).stdout
    return sorted({0, *(int(start, 16) for start in re.findall(r" pc=([0-9a-f]+)\.\.", frames))})


def function_at(path: str, address: int) -> str:
    starts = function_starts(path)
    return f"{Path(path).resolve().name}+{starts[bisect.bisect(starts, address) - 1]:#x}"


def our_counts(recording: Recording) -> Counts:
    counts: Counts = collections.Counter()
    for site in recording.sites_of("cpu"):
        path, address = recording.module_of(site.node), recording.nodes[site.node][3]
        is_kernel = recording.is_in_kernel(site)
        counts[recording.function(site.node) if is_kernel
               else function_at(path, address)] += site.count
    return counts


def address_of(recording: Recording, path: str, offset: int) -> int:
    for module in recording.modules.values():
        cursor = Cursor(module[4] if text(module, 2) == path else b"")
        while cursor:
            address, start, size, _ = cursor.numbers(4)
            if 0 <= offset - start < size:
                return address + offset - start
    return offset


def perf_counts(recording: Recording) -> Counts:
    convert(["perf", "script", "--no-inline", "--max-stack", "1", "-F", "ip,sym,dso"], "leaves")
    counts: Counts = collections.Counter()
    for sample in Path("leaves").read_text().split("\n\n"):
        if leaf := re.search(r"([0-9a-f]+) (.*) \((.*)\)", sample):
            offset, name, path = leaf.groups()
            counts[name if "kernel" in path
                   else function_at(path, address_of(recording, path, int(offset, 16)))] += 1
    return counts


def disagreement(name: str) -> float:
    """The largest difference in either one's top ten functions, in standard errors."""
    run(name, ours(997), perf(1013))
    recording = Recording(Path("out.memtrace").read_bytes())
    first, second = our_counts(recording), perf_counts(recording)
    worst = 0.0
    for function, _ in first.most_common(10) + second.most_common(10):
        share = (first[function] + second[function]) / (first.total() + second.total())
        error = math.sqrt(share * (1 - share) * (1 / first.total() + 1 / second.total()))
        difference = first[function] / first.total() - second[function] / second.total()
        worst = max(worst, abs(difference) / error)
    return worst


def compare(name: str) -> bool:
    worst = disagreement(name)
    (plain,) = run(name)
    our_run, our_own = run(name, ours(1000))
    our_names = convert([str(MEMVIEW), "export", "--format", "folded", "--metric", "cpu",
                         "out.memtrace"], "folded")
    perf_run, perf_own = run(name, perf(1000))
    perf_names = convert(["perf", "script", "--no-inline"], "script")
    our_bytes, perf_bytes = (Path(file).stat().st_size for file in ("out.memtrace", "perf.data"))
    print(f"| {name} | {worst:.1f} | {plain:.2f} | {our_run:.2f} + {our_own:.2f} + {our_names:.2f} "
          f"| {perf_run:.2f} + {perf_own:.2f} + {perf_names:.2f} | {our_bytes / 1024:,.0f} "
          f"| {perf_bytes / 1024:,.0f} |", flush=True)
    return (worst < SIGMAS and our_own + our_names <= perf_own + perf_names
            and our_bytes * 100 < perf_bytes)


def main() -> int:
    print("| Workload | Largest difference (σ) | Alone (s) | Program + memtraced + export (s) "
          "| Program + perf record + script (s) | Capture (KiB) | perf.data (KiB) |\n"
          + "|---" * 7 + "|")
    os.environ.update(MEMTRACE_SYSTEM="0", DEBUGINFOD_URLS="")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return 0 if all([compare(name) for name in sys.argv[1:] or NAMES]) else 1


if __name__ == "__main__":
    sys.exit(main())
