"""Each call is counted once, over any allocator."""

import pytest

from hazards import (REAL_KERNEL, WITH_BIG_ENDIAN, build, exact, library, unchanged,
                     with_library)

pytestmark = [pytest.mark.on(*WITH_BIG_ENDIAN), pytest.mark.unsanitized]

SIZES = {"malloc": 101, "calloc": 102, "realloc": 103, "reallocarray": 104, "memalign": 105,
         "posix_memalign": 106, "aligned_alloc": 128, "valloc": 108, "pvalloc": 109, "strdup": 10,
         "strndup": 5}
JEMALLOC, TCMALLOC, MIMALLOC = "libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so.2"
ALLOCATORS = pytest.mark.parametrize("allocator", [
    pytest.param("", id="libc"),
    *(pytest.param(name, marks=pytest.mark.on("native glibc"))
      for name in (JEMALLOC, TCMALLOC, MIMALLOC)),
])
QUIET = {"TCMALLOC_LARGE_ALLOC_REPORT_THRESHOLD": 2**63 - 1}


@pytest.fixture
def program(target):
    return build(target, "heap.c", "-fno-builtin")


def over(target, allocator, command):
    if allocator:
        return exact(with_library(target, command, allocator, False, QUIET))
    return exact(unchanged(target, command))


@ALLOCATORS
def test_each_function_is_counted_once(target, program, allocator):
    has_pvalloc = target.libc == "glibc" and allocator != JEMALLOC
    capture = over(target, allocator, [program, "each", *["pvalloc"] * has_pvalloc])
    for name, size in SIZES.items():
        if has_pvalloc or name != "pvalloc":
            assert capture.under(f"by_{name}", "allocations") == 1, name
            assert capture.under(f"by_{name}", "allocated") == size, name
    assert capture.under("each", "live") == 0
    assert capture.process()["mapped_bytes"] == 0


def check_operators(capture, fails):
    assert capture.under("each_operator", "allocations") == 12
    assert capture.under("each_operator", "allocated") == 12 * 128
    assert capture.under("each_operator", "live") == 0
    assert capture.under("in_handler", "live") == 55 * fails
    assert capture.under("after_throw", "live") == 66 * fails


@pytest.mark.not_on("musl")
@ALLOCATORS
def test_each_operator_is_counted_once(target, allocator):
    fails = allocator != MIMALLOC  # Debian's aborts where it should throw.
    command = [build(target, "operators.cpp"), *["fail"] * fails]
    check_operators(over(target, allocator, command), fails)


@pytest.mark.not_on("musl")
def test_operators_in_a_plugin_of_a_c_program(target):
    command = [build(target, "loading.c"), "call", library(target, "operators.cpp"), "from_c"]
    check_operators(exact(unchanged(target, command)), True)


@ALLOCATORS
def test_edge_cases(target, program, allocator):
    capture = over(target, allocator, [program, "edges"])
    assert capture.under("edges", "live") == capture.under("survivor", "live") == 9
    assert capture.under("edges", "allocated") == 59
    assert capture.process()["failed_calls"] == 5
    assert "Failed calls" in capture.view("report", "--full")


@pytest.mark.on(*REAL_KERNEL)
def test_threads_share_one_arena(target, program):
    env = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0:glibc.malloc.arena_max=1"}
    capture = exact(unchanged(target, [program, "one-arena"], env))
    assert capture.under("shuffle", "allocations") == 80_000
    assert capture.under("shuffle", "live") == 0


def test_free_of_an_unseen_block(target, program):
    process = unchanged(target, [program, "free-unseen"]).capture.process()
    assert (process["unmatched_frees"], process["lost_events"]) == (2, 0)
    assert process["live_bytes"] <= process["peak_bytes"] < 10_000


def test_allocator_maps_under_its_own_lock(target, program):
    capture = over(target, library(target, "bump.c", "-DLOCKED"), [program, "grow"])
    assert capture.under("grow;leak", "live") == 1_000_000
    assert capture.process()["mapped_bytes"] == 2 * 4096


@pytest.mark.parametrize("seed", [1, 2])
def test_mappings_agree_with_a_bitmap(target, seed):
    remaps = int(target.kind != "qemu")  # qemu-user's mremap loses track of pages.
    done = unchanged(target, [build(target, "mappings.c"), "model", seed, remaps])
    capture = exact(done)
    expected = list(map(int, done.stdout.splitlines()[-1].split()))
    assert [capture.under(name, "mapped")
            for name in ("map_first", "map_second", "remap")] == expected
    assert capture.process()["mapped_bytes"] == sum(expected) + 2 * 4096


@pytest.mark.parametrize("macros", [
    pytest.param((), id="plain"),
    pytest.param(("-D_FILE_OFFSET_BITS=64",), id="large-file", marks=pytest.mark.not_on("native")),
    pytest.param(("-D_FILE_OFFSET_BITS=64", "-D_TIME_BITS=64"), id="64-bit-time",
                 marks=pytest.mark.not_on("native")),
])
def test_far_file_offsets(target, macros):
    done = unchanged(target, [build(target, "mappings.c", *macros), "far-offsets"])
    pages = done.stdout.splitlines()[1:]
    far = "" if target.kind == "qemu" else "far"  # qemu-user cuts a 32-bit guest's offset short.
    assert pages[:3] == ["high", "high", far] and pages[3:] in ([], [far])
    assert exact(done).under("far_offsets", "mapped") == 4096 * len(pages)
