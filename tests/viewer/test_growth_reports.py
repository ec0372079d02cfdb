"""Growth and generations in the reports, on streams that are written by hand."""

import pytest

import stream as s
from commands import folded, process_report, report

FIRST, SECOND = "app+0x10;app+0x20", "app+0x10;app+0x30"
MINUTE = 60_000
RISING = [100 * minute for minute in range(60)]


def capture(*chunks, end=60 * MINUTE):
    return s.opening() + b"".join(chunks) + s.record(10, end) + s.END


def by_minute(rows):
    return s.floors(1, 0, MINUTE, rows)


def test_heap_and_mappings_are_ranked_with_an_estimate(memview):
    data = capture(by_minute({0: RISING, 1: [min(size, 2000) for size in RISING],
                              2: [4096 * (minute // 6) for minute in range(60)]}),
                   s.record(7, 1, 60 * MINUTE, 0, 0, 0, 0, 46960 * 9 * 24))
    whole = report(memview, data)
    assert [(grower["kind"], grower["bytes_per_hour"], grower["confidence"])
            for grower in whole["processes"][0]["growers"]] == [
                ("mapping", 40960, "medium"), ("heap", 6000, "high")]
    assert whole["seconds_to_exhaustion"] == 9 * 86400
    assert "runs out in about 9 days" in memview("report", "file", capture=data)
    assert folded(memview, "growth", capture=data) == [f"{FIRST} 6000", f"{SECOND} 40960"]


@pytest.mark.parametrize("options, rate", [
    ([], 0), (["--to", "30m"], 6000), (["--from", "30m"], 0), (["--to", "10m"], None)])
def test_range_is_honoured(memview, options, rate):
    data = capture(by_minute({0: [min(size, 3000) for size in RISING]}))
    assert process_report(memview, data, *options)["growth_bytes_per_hour"] == rate


def test_threads_that_share_a_stack_are_summed(memview):
    """Each thread takes one step, and only their sum keeps rising."""
    rows = {site: [640 * (minute > 3 * site) for minute in range(60)] for site in range(20)}
    data = capture(s.sites(1, *[(3, s.HEAP)] * 20), by_minute(rows))
    assert folded(memview, "growth", capture=data) == [f"{FIRST} 12800"]


def test_a_missing_row_is_an_empty_site(memview):
    chunks = [s.floors(1, minute * MINUTE, MINUTE, {0: [size]} if minute % 10 else {1: [0]})
              for minute, size in enumerate(RISING)]
    assert folded(memview, "growth", capture=capture(*chunks)) == []


def test_a_buffer_that_moves_between_sites_grows(memview):
    chunks = [s.floors(1, minute * MINUTE, MINUTE, {0 if minute % 10 else 1: [size]})
              for minute, size in enumerate(RISING)]
    assert folded(memview, "growth", capture=capture(*chunks)) == [f"{FIRST} 6000"]


def test_intervals_that_widen_and_come_again(memview):
    data = capture(by_minute({0: RISING[:31]}), s.floors(1, 0, 2 * MINUTE, {0: RISING[::2]}))
    assert folded(memview, "growth", capture=data) == [f"{FIRST} 6000"]


@pytest.mark.parametrize("end, last_floors", [(3, RISING[-2:]), (1, [3000, 0])])
def test_growth_up_to_a_death_or_a_tidy_exit(memview, end, last_floors):
    data = capture(by_minute({0: RISING[:-2] + last_floors}), s.state(1, 60 * MINUTE, end=end))
    assert folded(memview, "growth", capture=data) == [f"{FIRST} 6000"]


MARKED = capture(s.record(12, 0, 2000, "up\x1b"), s.record(12, 1, 1000, "load"),
                 s.record(12, 1, 3000, "load"), s.record(12, 1, 1000, "load"),
                 s.generations(1, 3500, (0, 0, 9, 9)),
                 s.generations(1, 4000, (0, 0, 10, 1), (0, 1000, 20, 2)),
                 s.generations(1, 4000, (1, 3000, 40, 4), (2, 3000, 4096, 0)))


def test_generations_follow_their_marks(memview):
    whole = report(memview, MARKED)
    assert [tuple(mark.values()) for mark in whole["marks"]] == [
        (1, 1, "load", 1), (2, 2, "up\x1b", None), (3, 3, "load", 1)]
    assert [tuple(generation.values())[:4] for generation in whole["processes"][0]["generations"]
            ] == [(0, 10, 1, 0), (1, 20, 2, 0), (3, 40, 4, 4096)]
    assert "3, after “load” at 3.0 s: 40 B in 4 blocks, and 4.0 KiB mapped" in memview(
        "report", "--full", "file", capture=MARKED)


@pytest.mark.parametrize("metric, name, lines", [
    ("live", "0", [f"{FIRST} 10"]), ("live", "2", []), ("mapped", "3", [f"{SECOND} 4096"]),
    ("live", "load", [f"{FIRST} 20", f"{SECOND} 40"])])
def test_generation_is_chosen_by_number_or_label(memview, metric, name, lines):
    assert folded(memview, metric, "--generation", name, capture=MARKED) == lines


@pytest.mark.parametrize("arguments, words", [
    (["report", "--generation", "4", "file"], "it has 3 marks"),
    (["report", "--generation", "1", "--to", "2", "file"], "does not go with"),
    (["export", "--format=folded", "--metric=peak", "--generation=1", "file"], "live and mapped"),
    (["mark"], "Usage"), (["mark", "--connect", "127.0.0.1:1", "x" * 64], "63 bytes")])
def test_bad_generations_and_marks(memview, arguments, words):
    assert words in memview(*arguments, capture=MARKED, status=2)
