"""Measures memtrace beside other heap profilers, and prints Markdown tables."""

import argparse
import math
import os
import signal
import sys
from concurrent.futures import ProcessPoolExecutor

from footprint import print_footprint
from harness.local import adopt_orphans
from running import NAMES, Run, measure
from scale import print_scale

PEERS = ["gperftools", "jemalloc", "massif"]
PEER_LIMIT_SECONDS = 15
Runs = dict[str, list[Run]]


def compare(name: str, tools: list[str], repeat: int, one_core: bool = False,
            reports: bool = False) -> Runs:
    """The tools take turns, so that a change in the machine's load touches them all."""
    runs: Runs = {tool: [] for tool in tools}
    for turn in range(repeat):
        for tool in tools:
            runs[tool].append(measure(tool, name, one_core, reports and turn == 0))
    return runs


def least(runs: Runs, tool: str, rank: int = 0) -> float:
    """Whatever else the machine does only adds time, so the fastest run is nearest to the truth.
    """
    seconds = sorted(run.cpu_seconds for run in runs[tool])
    return seconds[min(rank, len(seconds) - 1)]


def seconds_cell(runs: Runs, tool: str) -> str:
    spread = least(runs, tool, len(runs[tool])) / least(runs, tool) - 1
    is_cut = any(run.cut_short for run in runs[tool])
    return f"{'> ' if is_cut else ''}{least(runs, tool):.2f} (+{spread:.0%})"


def added_share(runs: Runs, rank: int) -> tuple[float, str]:
    plain, own, peer = (least(runs, tool, rank) for tool in ("plain", "memtrace", "heaptrack"))
    share = (own - plain) / (peer - plain)
    return share, f"{'< ' if '>' in seconds_cell(runs, 'heaptrack') else ''}{share:.1%}"


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_head(*cells: str) -> None:
    print(f"\n| {' | '.join(cells)} |\n|---" + "|--:" * (len(cells) - 1) + "|", flush=True)


def mean_cell(shares: list[float]) -> str:
    return f"{math.prod(shares) ** (1 / len(shares)):.1%}" if min(shares) > 0 else "too noisy"


def print_full(names: list[str], repeat: int) -> None:
    tools = ["plain", "memtrace", "heaptrack"]
    print_head("Workload", "Allocations", *tools, "Added, of heaptrack's", "By second fastest")
    all_runs, shares = {}, []
    for name in names:
        runs = all_runs[name] = compare(name, tools, repeat, one_core=True, reports=True)
        pair = added_share(runs, 0), added_share(runs, 1)
        shares.append([share for share, _ in pair])
        print_row(name, f"{runs['memtrace'][0].allocations:,}",
                  *(seconds_cell(runs, tool) for tool in tools), *(cell for _, cell in pair))
    print_row("Geometric mean", *[""] * 4, *(mean_cell(list(column)) for column in zip(*shares)))

    print_head("Workload", *(f"{what}, {tool}" for what in ("KiB", "Report") for tool in tools[1:]))
    for name, runs in all_runs.items():
        firsts = [runs[tool][0] for tool in tools[1:]]
        print_row(name, *(f"{run.capture_bytes / 1024:,.0f}" if run.capture_bytes else "failed"
                          for run in firsts),
                  *(f"{run.report_seconds:.2f} s, {run.report_kib / 1024:.0f} MiB"
                    if run.report_kib else "failed" for run in firsts))


def seconds_on_one_core(tool: str, name: str) -> float:
    adopt_orphans()
    return measure(tool, name, one_core=True).cpu_seconds


def print_pairs(names: list[str], repeat: int, titles: dict[str, str]) -> None:
    """The difference is far below the noise between runs, so the two share a core and a moment."""
    print_head("Workload", *titles.values(), "Added")
    for name in names:
        with ProcessPoolExecutor(2) as pool:
            pairs = [list(pool.map(seconds_on_one_core, titles, [name] * 2)) for _ in range(repeat)]
        base, other = sorted(pairs, key=lambda pair: pair[1] / pair[0])[repeat // 2]
        print_row(name, f"{base:.2f}", f"{other:.2f}", f"{other / base - 1:+.1%}")


def print_threads(repeat: int) -> None:
    print_head("Threads", "Added ns for each allocation")
    for count in 1, 2, 8, 64:
        runs = compare(f"threads{count}", ["plain", "memtrace"], repeat)
        added = least(runs, "memtrace") - least(runs, "plain")
        print_row(str(count), f"{added / runs['memtrace'][0].allocations * 1e9:.0f}")


def print_peers(names: list[str]) -> None:
    print_head("Workload", *PEERS)
    for name in names:
        runs = {tool: [measure(tool, name, cpu_limit=PEER_LIMIT_SECONDS)] for tool in PEERS}
        print_row(name, *(seconds_cell(runs, tool) for tool in PEERS))


def main() -> None:
    parts = ["full", "sampled", "clearing", "threads", "peers", "scale", "footprint"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=NAMES, help=", ".join(NAMES))
    parser.add_argument("--repeat", type=int, default=5, help="runs of each (default: 5)")
    parser.add_argument("--only", action="append", choices=parts, help="just this table")
    options = parser.parse_args()
    if options.repeat < 1 or not set(options.workloads) <= set(NAMES):
        parser.error(f"give a positive --repeat, and workloads among {', '.join(NAMES)}")
    adopt_orphans()
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("bench: a run passed its time limit"))

    print(f"CPU seconds, on {os.cpu_count()} cores: the fastest run, and the spread of all")
    wanted = options.only or parts
    if "full" in wanted:
        print_full(options.workloads, options.repeat)
    if "sampled" in wanted:
        print_pairs(options.workloads, options.repeat,
                    {"forwarding": "Forwarding shim", "sampled": "MEMTRACE_SAMPLE=512k"})
    if "clearing" in wanted:
        print_pairs(options.workloads, options.repeat,
                    {"uncleared": "MEMTRACE_ZERO=0", "memtrace": "New blocks cleared"})
    if "threads" in wanted:
        print_threads(options.repeat)
    if "peers" in wanted:
        print_peers(options.workloads)
    if "scale" in wanted:
        print_scale(options.repeat)
    if "footprint" in wanted:
        print()
        print_footprint()


if __name__ == "__main__":
    main()
