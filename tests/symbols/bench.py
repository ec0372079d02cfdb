"""Times the symbolizer against llvm-symbolizer on distinct random addresses in a file's code.

Usage: MT_BUILD_DIR=BUILD PYTHONPATH=../support python3 bench.py FILE [SYSROOT]
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from elf import Elf
from resolver import Module, as_lines, resolve

ADDRESSES = 100_000
RUNS = 3


def measure(command: list[str], addresses: Path) -> tuple[float, float]:
    """Returns CPU seconds and peak MiB."""
    with addresses.open() as stdin:
        child = subprocess.Popen(command, stdin=stdin, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(file: str, sysroot: str = "/") -> None:
    text = Elf(Path(file)).sections()[".text"]
    chosen = random.Random(1).sample(range(text.address, text.address + text.size), ADDRESSES)
    module = Module.of(Path(file).resolve())
    warning, chains = resolve(module, chosen[:100], "--sysroot", sysroot)
    if warning or not any(chain[0].line for chain in chains):
        sys.exit(warning or f"{file} has no debug information")
    commands = {
        "memview": [*module.command(), "--sysroot", sysroot],
        "llvm-symbolizer": ["llvm-symbolizer", f"--obj={file}",
                            f"--debug-file-directory={sysroot}/usr/lib/debug"],
    }
    with tempfile.TemporaryDirectory() as folder:
        addresses = Path(folder, "addresses")
        addresses.write_text(as_lines(chosen))
        for name, command in commands.items():
            seconds, mebibytes = zip(*(measure(command, addresses) for _ in range(RUNS)))
            print(f"{name:16} {statistics.median(seconds):6.2f} s {max(mebibytes):6.0f} MiB")


if __name__ == "__main__":
    main(*sys.argv[1:])
