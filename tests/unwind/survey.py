"""Prints the manual's tables: complete stacks by MEMTRACE_UNWIND, and an allocation's cost."""

import argparse
import re
import statistics
from typing import NamedTuple

from harness.paths import Command, Environment
from harness.target import Target
from software import (BUILDS, HERE, NO_TABLES, STOCK, STOCK_TARGETS, open_target, shares,
                      trace_tour)

MODES = ["auto", "libunwind", "fp", "scan"]
SURVEYED = ["sqlite3", "lua5.4", "jq"]
# Left to itself, libunwind on ARM tries other methods too, and is far slower.
EXIDX_ONLY = {"UNW_ARM_UNWIND_METHOD": "4"}
LIBUNWIND = {**EXIDX_ONLY, "MEMTRACE_UNWIND": "libunwind"}
TABLES = ["-fasynchronous-unwind-tables"]


def share_cell(target: Target, flags: list[str] | None, mode: str) -> str:
    """The mean over the programs: libc-tour.c built with `flags`, or else the stock ones."""
    env = {**EXIDX_ONLY, "MEMTRACE_UNWIND": mode}
    runs = ([STOCK[program](target, env) for program in SURVEYED] if flags is None
            else [trace_tour(target, flags, env)])
    if any("libunwind" in message for done in runs for message in done.messages):
        return "-"
    found = [shares(done) for done in runs if done.status == 0]
    if len(found) < len(runs):
        return f"{len(runs) - len(found)} of {len(runs)} crash"
    return f"{sum(complete for _, complete, _ in found) / len(found):.1%}"


def print_shares() -> None:
    print("| ABI | Programs |", " | ".join(f"`{mode}`" for mode in MODES), "|\n" + "|---" * 6 + "|")
    rows: list[tuple[str, str, list[str] | None]] = [(name, name, None) for name in STOCK_TARGETS]
    rows += [(label, name, flags) for label, (name, flags) in BUILDS.items()]
    rows += [(name, name, []) for name in ("x86_64", "i686")]
    for label, name, flags in rows:
        with open_target(name, with_stock=flags is None) as target:
            cells = " | ".join(share_cell(target, flags, mode) for mode in MODES)
        print(f"| {label} | {'stock' if flags is None else 'tour'} | {cells} |", flush=True)


def cost_cell(target: Target, flags: list[str], env: Environment | None, rounds: int) -> str:
    command: Command = [target.compile(HERE / "steady.c", *flags), rounds]
    done = target.run(command) if env is None else target.trace(command, env)
    return done.stdout.strip() if done.status == 0 and not done.messages else "fails"


def print_costs() -> None:
    print("| ABI | Untraced | `auto`, no tables | `auto`, tables | `libunwind`, tables |")
    print("|---" * 5 + "|")
    for name in STOCK_TARGETS:
        with open_target(name) as target:
            cells = [cost_cell(target, NO_TABLES, None, 20_000),
                     cost_cell(target, NO_TABLES, {}, 20_000),
                     cost_cell(target, TABLES, {}, 20_000),
                     cost_cell(target, TABLES, LIBUNWIND, 200)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


class Steps(NamedTuple):
    instructions: float
    system_calls: float


def count_steps(target: Target, flags: list[str], env: Environment | None,
                cycles: int) -> tuple[Steps, Steps] | None:
    """The mean round on a known stack and on one that is walked, from qemu's log of single steps.
    Each of the 32 rounds counts with its best cycle, which leaves out learning the stack and
    waking the collector."""
    log = target.folder / "log"
    command: Command = [target.compile(HERE / "steady.c", *flags), 32 * cycles, "marked"]
    # qemu takes its options from these variables, and the collector's qemu must not.
    logging = {"QEMU_SINGLESTEP": "1", "QEMU_LOG": "exec,nochain,strace",
               "QEMU_LOG_FILENAME": str(log)}
    collector = ["/usr/bin/env", *(f"-u{name}" for name in logging), *target.emulator,
                 str(target.memtraced)]
    done = (target.run(command, logging) if env is None else
            target.trace(command, {**logging, **env, "MEMTRACE_COLLECTOR": " ".join(collector)}))
    if done.status != 0 or done.messages:
        return None
    stretches = [[0, 0]]
    with log.open("rb") as lines:
        for line in lines:
            if line.startswith(b"Trace "):
                stretches[-1][0] += 1
            elif b" getppid(" in line:
                stretches.append([0, 0])
            elif re.match(rb"\d+ \w+\(", line):
                stretches[-1][1] += 1
    rounds = stretches[-1 - 32 * cycles:-1]
    best = [min(rounds[index::32]) for index in range(32)]
    known, walked = (Steps(*map(statistics.fmean, zip(*best[start::2]))) for start in (0, 1))
    return known, walked


def print_instructions() -> None:
    print("| ABI | Untraced | No tables | Tables | Walked, no tables | `libunwind`, tables |")
    print("|---" * 6 + "|")
    for name in STOCK_TARGETS:
        with open_target(name) as target:
            plain = count_steps(target, NO_TABLES, None, 2)
            bare = count_steps(target, NO_TABLES, {}, 6)
            tabled = count_steps(target, TABLES, {}, 6)
            peer = count_steps(target, TABLES, LIBUNWIND, 2)
        assert plain and bare and tabled
        cells = [f"{plain[0].instructions:,.0f}"]
        for pair, kind in (bare, 0), (tabled, 0), (bare, 1), (peer, 0):
            steps = pair[kind] if pair else None
            cells.append(f"+{steps.instructions - plain[kind].instructions:,.0f}" if steps else "-")
            if steps and round(steps.system_calls):
                calls = round(steps.system_calls)
                cells[-1] += f" and {calls} system call{'s' * (calls > 1)}"
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    TABLE_PRINTERS = {"shares": print_shares, "costs": print_costs,
                      "instructions": print_instructions}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=TABLE_PRINTERS)
    TABLE_PRINTERS[parser.parse_args().table]()
