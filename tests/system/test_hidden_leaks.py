"""No leak hides behind a pointer in reused memory, or inside GLib's slices."""

import pytest

from hazards import REAL_KERNEL, unchanged

pytestmark = [pytest.mark.on(*REAL_KERNEL), pytest.mark.unsanitized]


def leaked(target, case, env=None):
    done = target.trace([target.compile("leaks/reused.c"), case], env).check()
    return done.capture.process()["leaked_bytes"]


@pytest.mark.parametrize("case", ["small", "large", "grown"])
def test_reused_blocks_are_cleared(target, case):
    assert leaked(target, case) == 20_000


@pytest.mark.not_on("musl")  # It does not reuse a block at once.
def test_clearing_can_be_widened_or_turned_off(target):
    assert leaked(target, "large", {"MEMTRACE_ZERO": 0}) < 10_000
    assert leaked(target, "far", {"MEMTRACE_ZERO": 1}) == 20_000


def test_clearing_spares_the_contents_of_an_unsampled_block(target):
    target.trace([target.compile("leaks/reused.c"), "grown"],
                 {"MEMTRACE_ZERO": 1, "MEMTRACE_SAMPLE": "4k"}).check()


@pytest.mark.parametrize("zero", [None, 1])
def test_untouched_blocks_stay_out_of_the_rss(target, zero):
    command = [target.compile("leaks/reused.c"), "untouched"]
    off, on = (int(target.trace(command, {"MEMTRACE_ZERO": value}).check().stdout)
               for value in (0, zero))
    # The blocks take 25,000 KiB, and a page more for each would be 400. The kernel counts roughly.
    assert on - off < 300


@pytest.mark.on("native glibc")
@pytest.mark.parametrize("flags", [pytest.param((), id="loaded-late"), pytest.param(
    ("-Wl,--no-as-needed", "-l:libgobject-2.0.so.0"), id="linked")])
def test_glib_takes_slices_from_malloc(target, flags):
    done = unchanged(target, [target.compile("leaks/slices.c", *flags)])
    assert done.stdout == "unset\nunset\n"
    assert done.capture.under("lose_list", "leaked") == 200 * 24
