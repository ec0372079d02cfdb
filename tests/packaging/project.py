"""The source tree, the build, and what their programs say."""

import os
import re
import subprocess
from pathlib import Path
from typing import Any

TOP = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["MT_BUILD_DIR"]).resolve()
JOBS = "-j" + subprocess.check_output(["nproc"], text=True).strip()
VERSION = re.findall(r"AC_INIT\(\[memtrace\], \[(.*?)\]", (TOP / "configure.ac").read_text())[0]


def run(*command: str | Path, env: dict[str, str] | None = None, **options: Any) -> str:
    """All that it prints. It sees no settings of memtrace or of an outer make."""
    plain = {name: value for name, value in os.environ.items()
             if not name.startswith(("MEMTRACE_", "MAKE", "MFLAGS", "LANGUAGE"))}
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          env={**plain, "LC_ALL": "C.UTF-8", **(env or {})}, **options)
    assert done.returncode == 0, done.stdout[-5000:]
    return str(done.stdout)


def memview_commands() -> list[str]:
    listing = run(BUILD / "memview", "--help").split("Commands")[1].split("\n\n")[0]
    return re.findall(r"^  ([a-z]+) ", listing, re.M)


def memview_options(*command: str) -> set[str]:
    """Each as in "-o, --output"."""
    text = run(BUILD / "memview", *command, "--help")
    return set(re.findall(r"^  ((?:-\w, )?--[a-z-]+)", text, re.M))
