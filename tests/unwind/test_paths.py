"""Programs that know their own call path get exactly that path, on every ABI."""

import subprocess

import pytest

from harness.paths import BUILD
from harness.toolchain import target_table
from software import HERE, MIPS16, NO_TABLES, open_target

VARIANTS = [(name, []) for name in target_table()] + [
    ("armhf", ["-O0"]),
    ("armhf", ["-mcpu=cortex-a15", "-mfpu=neon", "-O3"]),
    ("armhf", ["-marm", "-funwind-tables"]),
    ("armel", ["-mthumb", "-Os"]),
    ("aarch64", ["-mbranch-protection=standard"]),
    ("aarch64", ["-mbranch-protection=standard", "-funwind-tables"]),
    ("mips", [*MIPS16, "-Os"]),
    ("mipsel-musl", MIPS16),
    ("mipsn32", ["-funwind-tables"]),
]
every_variant = pytest.mark.parametrize("name, flags", VARIANTS,
                                        ids=["".join([name, *flags]) for name, flags in VARIANTS])


# A real kernel lays out signal frames itself, and puts the MIPS trampolines in the vDSO.
@pytest.mark.parametrize("name", ["board-armhf", "board-mipsel"])
def test_unwinder_on_a_board(name):
    test_unwinder_alone(name, [])


@every_variant
def test_unwinder_alone(name, flags):
    with open_target(name) as target:
        parts = [HERE / "paths.c", HERE / "walker.c", HERE / "capture.S",
                 target.toolchain.products / "libmtunwind.a"]
        program = target.compile(HERE / "test-paths.c", *parts, *NO_TABLES, *flags)
        for options in [[], ["--no-tables"]]:
            done = target.run([program, *options])
            assert done.status == 0, done.stdout
            assert " thread\n1.." in done.stdout


def as_noted(stack):
    """Writes a raw stack as traced-paths does, in which a call through libc is one dash."""
    notes = []
    for module, offset in (frame.split("+") for frame in stack.split(";")):
        if module == "traced-paths":
            notes.append(f"{int(offset, 16) & ~1:x}")
        else:
            notes[-1:] = ["-"]
    return notes[:-1]  # The last frame is in path_probe().


@every_variant
def test_through_the_shim(name, flags):
    with open_target(name) as target:
        program = target.compile(HERE / "traced-paths.c", HERE / "paths.c", "-fPIE", "-pie", "-s",
                                 *NO_TABLES, *flags)
        done = target.trace([program]).check()
        process = done.capture.process()
        assert (process["complete_stack_share"], process["guessed_stack_share"]) == (1, 0)
        raw = subprocess.run([BUILD / "tests/system/raw-stacks", done.capture.path], check=True,
                             capture_output=True, text=True).stdout
        stacks = [as_noted(line.split()[0]) for line in raw.splitlines()]
        assert len(done.stdout.splitlines()) >= 36
        for path, *notes in map(str.split, done.stdout.splitlines()):
            assert notes and any(stack[-len(notes):] == notes for stack in stacks), path
