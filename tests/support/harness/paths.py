"""Where the sources and the products are."""

import os
from pathlib import Path
from typing import Mapping, Sequence

SOURCE = Path(__file__).resolve().parents[3]
SCRIPTS = SOURCE / "scripts"
PROGRAMS = SOURCE / "tests/programs"
WORKLOADS = SOURCE / "tests/workloads"
BUILD = Path(os.environ.get("MT_BUILD_DIR", SOURCE)).resolve()
MEMVIEW = BUILD / "memview"

Word = str | int | Path
Command = Sequence[Word]
Environment = Mapping[str, Word | None]
