"""Runs memview and the programs that read what it writes."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

BUILD = Path(os.environ["MT_BUILD_DIR"]).resolve()
HERE = Path(__file__).resolve().parent
MEMVIEW = BUILD / "memview"


def run(*command: str | Path, status: int = 0, **options: Any) -> str:
    """What it prints, which for status 2 is the error."""
    done = subprocess.run(command, capture_output=True, timeout=120, **options)
    assert done.returncode == status, done.stderr.decode(errors="replace")
    return str((done.stderr if status == 2 else done.stdout).decode())


def export(capture: Path, form: str, *options: str | Path) -> Path:
    path = Path(os.environ["TMPDIR"]) / f"exported.{form}"
    run(MEMVIEW, "export", "--format", form, "-o", path, *options, capture)
    return path


def folded(capture: Path, *options: str | Path) -> dict[str, int]:
    lines = export(capture, "folded", *options).read_text().splitlines()
    return {stack: int(value) for stack, value in (line.rsplit(" ", 1) for line in lines)}


def under(stacks: dict[str, int], function: str) -> int:
    return sum(value for stack, value in stacks.items() if function in stack.split(";"))


def report(capture: Path, *options: str) -> Any:
    return json.loads(run(MEMVIEW, "report", "--json", *options, capture))


def pprof(source: str | Path, *options: str) -> str:
    return run("go", "tool", "pprof", "-symbolize=none", *options, source,
               env={**os.environ, "PPROF_TMPDIR": os.environ["TMPDIR"]})


def pprof_stacks(source: str | Path, *options: str) -> dict[str, int]:
    """As `folded` gives them, but as pprof has read them."""
    raw = pprof(source, "-raw", *options)
    types = raw.split("Samples:\n")[1].split("\n")[0].split()
    column = next(i for i, name in enumerate(types) if name.endswith("[dflt]"))
    names = dict(re.findall(r"^ +(\d+): 0x0 (?:M=\d+ )?(.*) \S*:\d+ s=0", raw, re.M))
    stacks: dict[str, int] = {}
    for values, locations in re.findall(r"^((?: +-?\d+)+): ([\d ]+)$", raw, re.M):
        stack = ";".join(names[number] for number in reversed(locations.split()))
        stacks[stack] = stacks.get(stack, 0) + int(values.split()[column])
    return {stack: value for stack, value in stacks.items() if value}
