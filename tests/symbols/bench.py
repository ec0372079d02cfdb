"""Times the symbolizer against llvm-symbolizer on distinct random addresses in a file's code.

Usage: MT_BUILD_DIR=BUILD python3 bench.py FILE [COUNT]
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from elf import Elf
from resolver import Module, as_lines

RUNS = 3


def measure(command: list[str], addresses: Path) -> tuple[float, float]:
    """Returns CPU seconds and peak MiB."""
    with addresses.open() as stdin:
        child = subprocess.Popen(command, stdin=stdin, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(file: str, count: str = "100000") -> None:
    text = Elf(Path(file)).sections()[".text"]
    chosen = random.Random(1).sample(range(text.address, text.address + text.size), int(count))
    commands = {"memview": Module.of(Path(file).resolve()).command(),
                "llvm-symbolizer": ["llvm-symbolizer", f"--obj={file}"]}
    with tempfile.TemporaryDirectory() as folder:
        addresses = Path(folder, "addresses")
        addresses.write_text(as_lines(chosen))
        for name, command in commands.items():
            seconds, mebibytes = zip(*(measure(command, addresses) for _ in range(RUNS)))
            print(f"{name:16} {statistics.median(seconds):6.2f} s {max(mebibytes):6.0f} MiB")


if __name__ == "__main__":
    main(*sys.argv[1:])
