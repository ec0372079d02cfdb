"""The walks of the allocators' records find just the blocks that a program holds, on every libc."""

import pytest

from harness import SOURCE
from harness.toolchain import target_table

pytestmark = pytest.mark.on("native", "qemu")

WALKS = [path for path in sorted(SOURCE.glob("collector/heap/*.c")) if path.stem != "address-map"]
ALLOCATORS = {"glibc": "glibc", "musl": "musl", "musl-old": "musl before 1.2.1"}


def check_walks(target, *flags):
    # A change of a header must build it again, as one of a source does.
    headers = [word for path in SOURCE.glob("collector/heap/*.h") for word in ("-include", path)]
    program = target.compile("heaps/walker.c", "-O0", "-g0", *headers, *WALKS, *flags)
    libc = target_table()[target.name][0]
    libc = "glibc" if libc.startswith("glibc") else libc
    for mode in ["plain", "blocked", *["gap"] * (libc == "glibc")]:
        printed = target.run([program, mode]).check().stdout
        assert printed.startswith(f"{ALLOCATORS[libc]}: 0 wrong" if libc in ALLOCATORS
                                  else "unknown"), (mode, printed)


def test_a_program_finds_its_own_blocks(target):
    check_walks(target)


# This compiler's libgcc needs a later glibc for a static program than the foreign ones are.
@pytest.mark.not_on("foreign glibc", "uclibc")
@pytest.mark.costly_on("native", "qemu")
def test_a_static_program_finds_its_own_blocks(target):
    check_walks(target, "-static")
