"""These tests choose their own targets, and borrow the system tests' harness to run them."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "system"))
