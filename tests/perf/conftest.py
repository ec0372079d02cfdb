"""These tests run on the system tests' targets. With MT_COMPAT=1 a board gets the 64-bit kernel."""

import importlib.util
import os
import sys
from pathlib import Path
from typing import Any

SYSTEM = Path(__file__).parents[1] / "system"
sys.path.append(str(SYSTEM))

spec = importlib.util.spec_from_file_location("system_conftest", SYSTEM / "conftest.py")
assert spec and spec.loader
system: Any = importlib.util.module_from_spec(spec)
spec.loader.exec_module(system)

if os.environ.get("MT_COMPAT"):
    system.Board = lambda arch, board=system.Board: board(arch, "--compat")

globals().update({name: value for name, value in vars(system).items()
                  if name.startswith("pytest_") or hasattr(value, "_pytestfixturefunction")})
