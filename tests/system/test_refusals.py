"""`memtraced selftest` and `memtraced run` say why a program did not load the shim."""

import re
import shutil

import pytest

pytestmark = pytest.mark.on("native")


def selftest(target, shim, program):
    """Returns the lines under the verdict on tracing."""
    collector = shutil.copy(target.memtraced, target.folder)
    target.write("libmemtrace.so", shim)
    done = target.run([collector, "selftest", "--listen", "off", "--", program])
    assert (done.status, done.stderr) == (1, "")
    return re.search(r"^missing +tracing .*\n((?: .*\n)+)", done.stdout, re.M)[1]


def test_a_static_program(target):
    program = target.compile("known.c", "-static", name="static")
    assert "it is linked statically" in selftest(target, target.shim.read_bytes(), program)


@pytest.mark.parametrize("damage, cause", [
    pytest.param(lambda data: data[:18] + b"\x28" + data[19:], "for another processor",
                 marks=pytest.mark.on("glibc")),  # musl does not look at that field.
    (lambda data: data[:4096], "damaged or cut short"),
    (lambda data: b"", "damaged or cut short"),
], ids=["arm", "cut", "empty"])
def test_a_shim_that_does_not_fit(target, damage, cause):
    lines = selftest(target, damage(target.shim.read_bytes()), target.compile("known.c"))
    assert cause in lines and "static" not in lines


def test_the_loaders_own_words(target):
    source = target.write("needy.c", "extern int absent_name; int *use = &absent_name;")
    lines = selftest(target, target.library(source).read_bytes(), target.compile("known.c"))
    assert "absent_name" in lines and "static" not in lines
