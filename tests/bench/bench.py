"""Runs each workload plain, under memtrace and under heaptrack, and prints a Markdown table."""

import argparse
import contextlib
import dataclasses
import math
import os
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import BUILD, Capture
from harness.local import adopt_orphans, end_descendants
from harness.workloads import NAMES, Workload, workload

TOOLS = ["plain", "memtrace", "heaptrack"]
TIME_LIMIT_SECONDS = 600


@dataclasses.dataclass
class Run:
    cpu_seconds: float
    capture_bytes: int = 0
    allocations: int = 0
    cut_short: bool = False


def tree_cpu_seconds(command: list[str], env: dict[str, str], stdin: str, folder: Path,
                     memory_bytes: int) -> tuple[float, int, str]:
    """Also returns the status and stderr. Orphans become our children, so the collector counts."""
    def limit_memory() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, memory_bytes))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    signal.alarm(TIME_LIMIT_SECONDS)
    try:
        done = subprocess.run(command, env=env, input=stdin, text=True, cwd=folder,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                              preexec_fn=limit_memory)
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()
    finally:
        signal.alarm(0)
        end_descendants()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, done.returncode, done.stderr


def measure(tool: str, work: Workload, folder: Path, memory_bytes: int) -> Run:
    env = {"PATH": "/usr/bin:/bin", "HOME": str(folder), **work.env}
    command = work.command
    if tool == "memtrace":
        env.update(LD_PRELOAD=str(BUILD / "libmemtrace.so"), MEMTRACE_OUTPUT="capture")
    elif tool == "heaptrack":
        command = ["heaptrack", "--output", str(folder / "capture"), *command]
    seconds, status, errors = tree_cpu_seconds(command, env, work.stdin, folder, memory_bytes)

    if tool == "heaptrack" and "bad_alloc" in errors:
        return Run(seconds, cut_short=True)
    if status != 0:
        sys.exit(f"bench: {work.command[0]} failed with status {status} ({tool}):\n{errors}")
    run = Run(seconds, sum(path.stat().st_size for path in folder.glob("capture*")))
    if tool == "memtrace":
        capture = Capture(folder / "capture")
        if not capture.report["complete"] or capture.report["lost_events"]:
            sys.exit(f"bench: memtrace lost events of {work.command[0]}, so its time is void")
        run.allocations = capture.process()["allocations"]
    return run


def compare(name: str, repeat: int, memory_bytes: int) -> dict[str, list[Run]]:
    """The tools take turns, so that a change in the machine's load touches them all."""
    runs: dict[str, list[Run]] = {tool: [] for tool in TOOLS}
    for _ in range(repeat):
        for tool in TOOLS:
            with tempfile.TemporaryDirectory(prefix="memtrace-bench-") as folder:
                runs[tool].append(measure(tool, workload(name), Path(folder), memory_bytes))
    return runs


def print_row(name: str, runs: dict[str, list[Run]]) -> float:
    """Returns memtrace's added time as a share of heaptrack's."""
    seconds = {tool: [run.cpu_seconds for run in runs[tool]] for tool in TOOLS}
    median = {tool: statistics.median(seconds[tool]) for tool in TOOLS}
    share = (median["memtrace"] - median["plain"]) / (median["heaptrack"] - median["plain"])
    cut_short = any(run.cut_short for run in runs["heaptrack"])
    cells = [name, f"{runs['memtrace'][0].allocations:,}"]
    for tool in TOOLS:
        at_least = "> " if cut_short and tool == "heaptrack" else ""
        spread = (max(seconds[tool]) - min(seconds[tool])) / 2
        cells.append(f"{at_least}{median[tool]:.2f} ± {spread:.2f}")
    cells.append(f"{'< ' if cut_short else ''}{share:.1%}")
    for tool in TOOLS[1:]:
        size = statistics.median(run.capture_bytes for run in runs[tool])
        cells.append(f"{size / 1024:,.0f}" if size else "out of memory")
    print(f"| {' | '.join(cells)} |", flush=True)
    return share


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=NAMES, help=", ".join(NAMES))
    parser.add_argument("--repeat", type=int, default=5, help="runs of each (default: 5)")
    parser.add_argument("--memory-gib", type=int, default=4,
                        help="address space of each process (default: 4)")
    options = parser.parse_args()
    if options.repeat < 1 or not set(options.workloads) <= set(NAMES):
        parser.error(f"give a positive --repeat, and workloads among {', '.join(NAMES)}")
    adopt_orphans()
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("bench: a run passed its time limit"))

    print(f"CPU seconds, median of {options.repeat} ± half the range, on {os.cpu_count()} cores\n")
    print("| Workload | Allocations | Plain | memtrace | heaptrack | Added CPU, of heaptrack's "
          "| memtrace KiB | heaptrack KiB |\n|---" + "|--:" * 7 + "|", flush=True)
    shares = [print_row(name, compare(name, options.repeat, options.memory_gib << 30))
              for name in options.workloads]
    if min(shares) > 0:
        print(f"\nGeometric mean of the added CPU: {math.prod(shares) ** (1 / len(shares)):.1%}")


if __name__ == "__main__":
    main()
