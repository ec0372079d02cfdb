"""What memtrace costs on the smallest emulated boards: instructions, and memory until the end."""

import argparse
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.paths import SCRIPTS, SOURCE
from harness.toolchain import toolchain
from power import MEMORY_MIB, START, SmallBoard

ROUNDS = 400_000
INSTRUCTION_NS = 4
BLOCKS_PER_SECOND = 8000
AT_ONCE = 6  # The boards are mostly asleep.


def count_instructions(arch: str) -> list[int]:
    """For a round of steady.c: untraced, with a collector that keeps only totals, and with one that
    writes a file. The board's clock counts instructions, so they include the kernel's."""
    tools = toolchain(arch)
    script = f"""
        run() {{
            before=$(./steady clock)
            env "$@" ./steady {ROUNDS // 5} >/dev/null
            middle=$(./steady clock)
            env "$@" ./steady {ROUNDS * 2 // 5} >/dev/null
            echo "count $(($(./steady clock) - 2 * middle + before))"
        }}
        export MEMTRACE_LISTEN=off MEMTRACE_SNAPSHOT=off
        run A=1
        for output in '' /tmp/capture; do
            MEMTRACE_OUTPUT=$output ./memtraced 2>/dev/null &
            sleep 1
            run MEMTRACE_OUTPUT=$output LD_PRELOAD=/app/libmemtrace.so
            kill $!; sleep 1
        done"""
    with tempfile.TemporaryDirectory(prefix="memtrace-bench-") as folder:
        program = tools.compile(SOURCE / "tests/unwind/steady.c", [], "steady")
        for path in program, tools.products / "libmemtrace.so", tools.products / "memtraced":
            tools.tool("strip", "-o", Path(folder, path.name), path)
        log = subprocess.check_output(
            [SCRIPTS / "boards/board", arch, "--memory", "120", "--count-instructions", "--add",
             folder, "--", "sh", "-c", script], text=True)
    return [round(int(ns) / INSTRUCTION_NS / ROUNDS) for ns in re.findall(r"count (\d+)", log)]


def drip_until_killed(arch: str, is_traced: bool) -> tuple[int, int, float, int]:
    """Returns how many blocks it lost, how many processes were killed, the share of its heap that
    the snapshot of its death calls leaked, and how many events went unrecorded."""
    with tempfile.TemporaryDirectory(prefix="memtrace-bench-") as folder:
        board = SmallBoard(arch, Path(folder), SOURCE / "tests/bench/dripper.c")
        preload = "LD_PRELOAD=/app/libmemtrace.so" if is_traced else ""
        log = board.run_until((START if is_traced else "") + f"""
            {preload} ./dripper {BLOCKS_PER_SECOND} /run/count
            sleep 5; sync
            echo "blocks $(cat /run/count) kills $(dmesg | grep -c 'Killed process') done"
            """, "done")
        found = re.search(r"blocks (\d+) kills (\d+)", log)
        assert found, log
        deaths = [snapshot.process(name="dripper") for snapshot in board.snapshots()
                  if "death" in snapshot.path.name]
        share = (deaths[-1]["leaked_bytes"] or 0) / deaths[-1]["live_bytes"] if deaths else 0
        return int(found[1]), int(found[2]), share, sum(death["lost_events"] for death in deaths)


def print_deaths(arch: str, repeat: int) -> None:
    toolchain(arch).products
    with ThreadPoolExecutor(AT_ONCE) as pool:
        runs = list(pool.map(lambda run: drip_until_killed(arch, run >= 2), range(repeat + 2)))
    untraced = max(run[0] for run in runs[:2])
    blocks, kills, shares, lost = zip(*runs[2:])
    print(f"| {arch}, {MEMORY_MIB[arch]} MiB | {untraced:,} | {kills.count(1)} of {repeat} "
          f"| {min(blocks) / untraced:.0%}–{max(blocks) / untraced:.0%} "
          f"| {min(shares):.0%}–{max(shares):.0%} | {lost.count(0)} of {repeat} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("boards", nargs="*", default=list(MEMORY_MIB))
    parser.add_argument("--repeat", type=int, default=10, help="traced runs (default: 10)")
    parser.add_argument("--only", choices=["instructions", "deaths"], help="just this table")
    options = parser.parse_args()
    if options.only != "deaths":
        print("| Board | Untraced | Added, with totals | Added, with a file |\n|---|--:|--:|--:|")
        for arch in options.boards:
            plain, *traced = count_instructions(arch)
            print(f"| {arch} | {plain} | {' | '.join(str(count - plain) for count in traced)} |")
    if options.only != "instructions":
        print("\n| Board | Blocks, untraced | Only it was killed | It got as far | Called leaked "
              "| No event lost |\n|---|--:|--:|--:|--:|--:|")
        for arch in options.boards:
            print_deaths(arch, options.repeat)


if __name__ == "__main__":
    main()
