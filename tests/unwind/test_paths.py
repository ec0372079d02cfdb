"""Programs that know their own call path get exactly that path, on every ABI."""

import subprocess

import pytest

from harness.paths import BUILD
from harness.toolchain import target_table
from software import HERE, MIPS16, NO_TABLES, open_target

# QEMU's only processors with microMIPS have no FPU, without which Debian's glibc does not start.
# QEMU 7.2 also stores only half of each register for swm, which is not used if $16 is left alone.
MICROMIPS = ["-mmicromips", "-minterlink-compressed", "-msoft-float", "-ffixed-16"]

# The shim walks by itself where rules are plain, so it runs on every target and with each mode bit
# and signature. The unwinder alone runs wherever libc has tables to do without, and on more code.
BOTH = [(name, []) for name in target_table() if "-" not in name] + [
    ("armel", ["-mthumb", "-Os"]),
    ("aarch64", ["-mbranch-protection=standard"]),
    ("mips", [*MIPS16, "-Os"]),
]
SHIM_ONLY = [(name, []) for name in target_table() if name.endswith("-musl")] + [
    ("mipsel-musl", [*MICROMIPS, level]) for level in ("-O2", "-Os")]
ALONE_ONLY = [
    ("armhf", ["-O0"]),
    ("armhf", ["-mcpu=cortex-a15", "-mfpu=neon", "-O3"]),
    ("armhf", ["-marm", "-funwind-tables"]),
    ("aarch64", ["-mbranch-protection=standard", "-funwind-tables"]),
    ("mipsel-musl", MIPS16),
    ("mipsn32", ["-funwind-tables"]),
]


def each_of(variants):
    return pytest.mark.parametrize("name, flags", variants,
                                   ids=["".join([name, *flags]) for name, flags in variants])


@each_of(BOTH + ALONE_ONLY)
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


@each_of(BOTH + SHIM_ONLY)
def test_through_the_shim(name, flags):
    with open_target(name) as target:
        program = target.compile(HERE / "traced-paths.c", HERE / "paths.c", "-fPIE", "-pie", "-s",
                                 *NO_TABLES, *flags)
        env = {}
        if "-mmicromips" in flags:
            target.toolchain.emulator_options = ["-cpu", "M14Kc"]
            env["MEMTRACE_SCAN"] = "off"  # This build of the shim saves the FPU's registers for it.
        done = target.trace([program], env).check()
        process = done.capture.process()
        assert (process["complete_stack_share"], process["guessed_stack_share"]) == (1, 0)
        raw = subprocess.run([BUILD / "tests/system/raw-stacks", done.capture.path], check=True,
                             capture_output=True, text=True).stdout
        stacks = [as_noted(line.split()[0]) for line in raw.splitlines()]
        assert len(done.stdout.splitlines()) >= 36
        for path, *notes in map(str.split, done.stdout.splitlines()):
            assert notes and any(stack[-len(notes):] == notes for stack in stacks), path
