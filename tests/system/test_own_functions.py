"""An allocator's own functions are seen as malloc is, and only where that allocator is loaded."""

import pytest

from harness import SOURCE
from hazards import WITH_BIG_ENDIAN, build, exact, library, unchanged

pytestmark = [pytest.mark.on(*WITH_BIG_ENDIAN), pytest.mark.unsanitized]
STOCK = pytest.mark.on("native glibc")

LIBRARIES = {"JEMALLOC": "libjemalloc.so.2", "TCMALLOC": "libtcmalloc_minimal.so.4",
             "MIMALLOC": "libmimalloc.so.2"}
UNSEEN = "Cannot see all of this allocator"


def linked_with(target, allocator, *flags):
    return build(target, "own-functions.c", f"-D{allocator}", "-Wl,--no-as-needed",
                 f"-l:{LIBRARIES[allocator]}", *flags)


def check_basics(capture):
    assert [capture.under("lose", metric) for metric in ("allocations", "live")] == [200, 100_000]
    assert [capture.under("give_back", metric) for metric in ("allocated", "live")] == [50, 0]
    assert UNSEEN not in capture.view("report")


@STOCK
@pytest.mark.parametrize("binding", ["lazy", "now"])
@pytest.mark.parametrize("allocator", LIBRARIES)
def test_each_block_is_counted_once(target, allocator, binding):
    program = linked_with(target, allocator, f"-Wl,-z,{binding}")
    capture = exact(unchanged(target, [program, "basics", "mix"]))
    check_basics(capture)
    assert [capture.under("mix", metric) for metric in ("allocated", "live")] == [90, 0]
    assert [capture.under("others", metric) for metric in ("allocated", "live")] == [210, 0]
    assert capture.under("lose", "leaked") >= 90_000


@STOCK
@pytest.mark.parametrize("allocator", ["JEMALLOC", "MIMALLOC"])
def test_destroyed_heap_leaves_no_leak(target, allocator):
    capture = exact(unchanged(target, [linked_with(target, allocator), "wholesale"]))
    assert capture.under("wholesale", "allocations") == 1001
    assert capture.under("wholesale", "live") == 55
    assert capture.under("wholesale", "leaked") == 0


@STOCK
def test_reset_that_cannot_be_followed_is_admitted(target):
    capture = unchanged(target, [linked_with(target, "JEMALLOC"), "thread-arena"]).capture
    assert capture.report["lost_events"] == 1
    assert UNSEEN in capture.view("report")


def test_allocator_in_the_executable_is_admitted(target):
    source = SOURCE / "tests/programs/hazards/prefixed.c"
    program = build(target, "own-functions.c", source, "-rdynamic")
    capture = exact(unchanged(target, [program, "basics"]))
    assert capture.under("lose", "allocations") == 0
    assert UNSEEN in capture.view("report")


@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_prefixed_allocator_beside_malloc(target, binding):
    allocator = library(target, "prefixed.c", "-fsemantic-interposition")
    program = build(target, "own-functions.c", "-Wl,--no-as-needed", allocator, f"-Wl,-z,{binding}")
    check_basics(exact(unchanged(target, [program, "basics"])))


def test_absent_allocator_is_not_detected(target):
    unchanged(target, [build(target, "detects.c")])
