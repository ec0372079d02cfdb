"""Prints the manual's tables: complete stacks by MEMTRACE_UNWIND, and an allocation's cost."""

import argparse

from harness.paths import Command, Environment
from harness.target import Target
from software import (BUILDS, HERE, NO_TABLES, STOCK, STOCK_TARGETS, open_target, shares,
                      trace_tour)

MODES = ["auto", "libunwind", "fp", "scan"]
SURVEYED = ["sqlite3", "lua5.4", "jq"]
# Left to itself, libunwind on ARM tries other methods too, and is far slower.
EXIDX_ONLY = {"UNW_ARM_UNWIND_METHOD": "4"}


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
    tables = ["-fasynchronous-unwind-tables"]
    for name in STOCK_TARGETS:
        with open_target(name) as target:
            cells = [cost_cell(target, NO_TABLES, None, 20_000),
                     cost_cell(target, NO_TABLES, {}, 20_000),
                     cost_cell(target, tables, {}, 20_000),
                     cost_cell(target, tables, {**EXIDX_ONLY, "MEMTRACE_UNWIND": "libunwind"},
                               200)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["shares", "costs"])
    {"shares": print_shares, "costs": print_costs}[parser.parse_args().table]()
