"""Reads captures the way a user does: through memview."""

import functools
import json
import os
import subprocess
from pathlib import Path
from typing import Any

from .paths import MEMVIEW, Command, Word

Json = dict[str, Any]


def memview(*arguments: Word, timeout: float = 120) -> subprocess.CompletedProcess[str]:
    """Runs memview on this machine, whatever its exit status."""
    return subprocess.run([MEMVIEW, *map(str, arguments)], capture_output=True, text=True,
                          errors="replace", stdin=subprocess.DEVNULL, timeout=timeout,
                          env={**os.environ, "LC_ALL": "C.UTF-8"})


class Capture:
    def __init__(self, path: Path, symbol_options: Command = ()) -> None:
        self.path = path
        self.symbol_options = symbol_options
        self._views: dict[tuple[Word, ...], str] = {}

    def view(self, *arguments: Word) -> str:
        """What `memview ARGUMENTS FILE` prints. It must succeed."""
        if arguments not in self._views:
            done = memview(*arguments, *self.symbol_options, self.path)
            assert done.returncode == 0, done.stderr
            self._views[arguments] = done.stdout
        return self._views[arguments]

    @functools.cached_property
    def report(self) -> Json:
        report: Json = json.loads(self.view("report", "--json"))
        return report

    @property
    def processes(self) -> list[Json]:
        return list(self.report["processes"])

    def process(self, **fields: object) -> Json:
        """The one process that has these fields: process(), process(origin="fork")."""
        found = [process for process in self.processes
                 if all(process[name] == value for name, value in fields.items())]
        assert len(found) == 1, f"{len(found)} processes match {fields} in {self.processes}"
        return found[0]

    def folded(self, metric: str, *options: Word) -> dict[str, int]:
        """Maps each "root;...;leaf" to its value."""
        stacks: dict[str, int] = {}
        text = self.view("export", "--format", "folded", "--metric", metric, *options)
        for line in text.splitlines():
            stack, value = line.rsplit(" ", 1)
            stacks[stack] = stacks.get(stack, 0) + int(value)
        return stacks

    def under(self, frames: str, metric: str, *options: Word) -> int:
        """The metric's sum over the stacks that contain `frames`, "leaf" or "caller;callee"."""
        return sum(value for stack, value in self.folded(metric, *options).items()
                   if f";{frames};" in f";{stack};")

    def check_whole(self, least_processes: int = 1) -> None:
        """Requires that nothing was lost, and that 99.9% of allocations have a complete stack."""
        assert (self.report["complete"], self.report["lost_events"]) == (True, 0)
        assert len(self.processes) >= least_processes
        allocations = complete = 0
        for process in self.processes:
            assert (process["unmatched_frees"], process["untraced_children"]) == (0, 0), process
            allocations += process["allocations"]
            complete += process["allocations"] * (process["complete_stack_share"] or 0)
        assert complete >= 0.999 * allocations > 0
