"""The commands for the programs in tests/workloads."""

import dataclasses
import functools
import shlex
import subprocess

from .paths import WORKLOADS

NAMES = ["sqlite3", "lua", "jq", "python", "cc1plus"]


@dataclasses.dataclass
class Workload:
    command: list[str]
    env: dict[str, str] = dataclasses.field(default_factory=dict)
    stdin: str = ""


def compiler_proper() -> list[str]:
    """What g++ would run. Starting it directly lets tools that follow no children measure it."""
    plan = subprocess.run(["g++", "-###", "-O2", "-S", "-o", "/dev/null",
                           WORKLOADS / "templates.cpp"], capture_output=True, text=True, check=True)
    return shlex.split(next(line for line in plan.stderr.splitlines() if "/cc1plus " in line))


@functools.cache
def workload(name: str) -> Workload:
    return {
        "sqlite3": Workload(["sqlite3", ":memory:"], stdin=(WORKLOADS / "orders.sql").read_text()),
        "lua": Workload(["lua5.4", f"{WORKLOADS}/trees.lua"]),
        "jq": Workload(["jq", "-n", "-f", f"{WORKLOADS}/group.jq"]),
        "python": Workload(["/usr/bin/python3", f"{WORKLOADS}/parse.py"],
                           {"PYTHONMALLOC": "malloc"}),
        "perl": Workload(["perl", f"{WORKLOADS}/words.pl"]),
        "bash": Workload(["bash", f"{WORKLOADS}/names.bash"]),
        "gawk": Workload(["gawk", "-f", f"{WORKLOADS}/fields.awk"]),
        "cc1plus": Workload(compiler_proper()),
    }[name]
