"""Counts the instructions that encryption costs a collector on mipsel, under qemu-user."""

import subprocess
from pathlib import Path

from harness.toolchain import toolchain

# Every frame takes the same instructions, so a part of a MiB tells the whole.
PARTS = 16


def main() -> None:
    tools = toolchain("mipsel")
    libraries = [tools.products / "libcollector.a", tools.products / "libcommon.a"]
    program = tools.compile(Path(__file__).with_name("link-cost.c"), libraries, "link-cost")
    command = [tools.emulator, "-L", str(tools.root), "-singlestep", "-d", "exec,nochain,strace",
               str(program), str((1 << 20) // PARTS)]
    counts = [0]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as emulator:
        for line in emulator.stderr or []:
            if b" getppid(" in line:
                counts.append(0)
            counts[-1] += line.startswith(b"Trace ")
    assert emulator.returncode == 0
    _, check, answer, part, _ = counts
    print(f"| A wrong key | {check:,} |\n| A handshake | {check + answer:,} |")
    print(f"| A MiB of the stream | {part * PARTS:,} |")


if __name__ == "__main__":
    main()
