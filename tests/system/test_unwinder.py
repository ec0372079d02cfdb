"""The unwinder alone, as tests/unwind/test_paths.py runs it, on boards that are booted anyway."""

import pytest

from harness import SOURCE


# A real kernel lays out signal frames itself, and puts the MIPS trampolines in the vDSO.
@pytest.mark.on("board glibc")
@pytest.mark.unshared
def test_every_path_on_a_real_kernel(target):
    parts = [SOURCE / "tests/unwind" / name
             for name in ("test-paths.c", "paths.c", "walker.c", "capture.S")]
    program = target.compile(*parts, target.toolchain.products / "libmtunwind.a",
                             "-fno-asynchronous-unwind-tables", "-fno-unwind-tables",
                             "-fomit-frame-pointer")
    for options in [], ["--no-tables"]:
        assert " thread\n1.." in target.run([program, *options]).check().stdout
