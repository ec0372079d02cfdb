"""The scan finds what is lost among chance pointers, and clears what is held in unusual ways."""

import json
import os

import pytest

from scanning import leaks_by_function

has_ptrace = pytest.mark.on("native", "board")
SEEDS = int(os.environ.get("MT_HEAP_SEEDS", "3"))


@has_ptrace
@pytest.mark.unshared
def test_pointers_in_unusual_places_count_and_dead_ones_do_not(target):
    library = target.library("leaks/later-tls.c")
    capture = target.trace([target.compile("leaks/places.c", "-ldl"), library]).check().capture
    found = leaks_by_function(capture)
    assert set(found) == {"lose_with_freed_holder", "lose_with_dead_stack"}
    # A register or a chance word can keep one of the twenty blocks.
    assert all(1900 <= size <= 2000 for size in found.values()), found
    # The scan has not loaded the file of 16 MiB.
    assert capture.process()["rss"]["rss_bytes"] < 12 << 20


@pytest.mark.on("native", "board", "qemu i686")
@pytest.mark.unshared
@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_heap(target, seed):
    done = target.trace([target.compile("leaks/random-heap.c"), seed]).check()
    found = leaks_by_function(done.capture)
    assert set(found) == {"lose_containers"}
    share = found["lose_containers"] / int(done.stdout)
    print(f"found {share:.3%} of {done.stdout.strip()} bytes")
    # On 32 bits, a constant or a random word can point into a large block, which is then uncertain.
    assert (0.99 if target.kind == "native" else 0.9) <= share <= 1
    uncertain = sum(leak["bytes"] for leak in done.capture.process()["leaks"]
                    if leak["class"] == "interior"
                    and any(frame["function"] == "lose_containers" for frame in leak["stack"]))
    assert share + uncertain / int(done.stdout) >= 0.99


@pytest.mark.on("native")
def test_what_is_uncertain_stands_beside_the_verdict(target):
    capture = target.trace([target.compile("leaks/shapes.c"), "exit", "interior"]).capture
    assert "Uncertain: 400 B in 2 blocks" in capture.view("report")
    assert "found no leak" not in capture.view("report")
    assert "nothing for certain; 400 B in 2 blocks uncertain\n" in capture.view("report", "--full")
    process, = json.loads(capture.view("report", "--json"))["processes"]
    assert (process["leaked_bytes"], process["uncertain_bytes"]) == (0, 400)
    assert "Uncertain: 400 B in 2 blocks" in capture.view("check", "--max-leaked", "0")
