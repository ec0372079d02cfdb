"""Each page of the real window, on captures whose figures are known, and against the report."""

import json
import re
import subprocess

import pytest
from harness.capture import memview
from harness.job import wait_until

import stream as s

DOUBLE, RIGHT = ("--repeat", 2, "--delay", 30, 1), (3,)
WHOLE_TREE = [("app+0x10", "5.0 KiB", ""), ("app+0x30", "4.9 KiB", "4.9 KiB"),
              ("app+0x20", "100 B", "100 B")]


@pytest.fixture
def small(tmp_path):
    (tmp_path / "small").write_bytes(s.small_capture())
    return tmp_path / "small"


def expect_tree(window, *rows):
    window.expect_rows("Call tree", "Function Total Self", list(rows))


def timeline(window):
    return window.find("Memory over time", "drawing area")


def test_call_tree_by_pointer_and_keys_and_back(launch, small):
    window = launch(small)
    window.find("Peak: 5.0 KiB, at 2.0 s", "button")
    window.find("No symbols for 1 module (100% of this view)")
    window.click("Call Tree")
    expect_tree(window, *WHOLE_TREE)
    window.click_row("Call tree", 0)
    window.press("Left")
    expect_tree(window, WHOLE_TREE[0])
    window.press("Right", "Right", "Down")
    window.find("100 B (2.0%)")
    window.click("Bottom-Up")
    window.choose("Allocations")
    window.find("3 calls")
    expect_tree(window, ("app+0x30", "2", "2"), ("app+0x20", "1", "1"))
    window.press("alt+Left", "alt+Left")
    expect_tree(window, *WHOLE_TREE)
    window.click("Forward")
    expect_tree(window, *WHOLE_TREE[1:])


def test_range_instant_and_zoom(launch, small):
    window = launch("--metric", "live", small)
    window.drag(timeline(window), 0.6, 0.4)
    wait_until(lambda: window.text("in this range").startswith("4.9 KiB"), "the range")
    start, end = re.findall(r"[\d.]+", window.find(" s to ", "button").get_name())
    caption = window.text("in this range")
    assert caption in memview("report", "--full", "--from", start, "--to", end, small).stdout

    window.hold("ctrl", lambda: window.click_on(timeline(window), how=(4,)))
    window.find("Zoomed", "button")
    assert window.text("in this range") == caption
    window.press("Escape", "Escape")
    window.find("100 B allocated and not freed")
    assert not window.shows("Zoomed", "button")

    window.click_on(timeline(window), 0.62)
    window.find("5.0 KiB in use at")
    window.click("At 2.")
    window.find("100 B allocated and not freed")


def test_range_by_keyboard_as_a_baseline(launch, small):
    window = launch("--metric", "allocated", small)
    window.click_on(timeline(window), 0.2)
    window.choose("Allocated")
    window.press(*["shift+Right"] * 10)
    window.find("100 B allocated in all")
    window.press("ctrl+b", "alt+5")
    start, end = map(float, re.findall(r"[\d.]+", window.find(", by rate", "button").get_name()))
    # The baseline's 100 bytes count as if it had gone on for all of the 4 seconds.
    slower = f"−{round(100 * 4 / (end - start)) - 100} B"
    wait_until(lambda: window.rows("Functions", "Function", "Change")[:2] == [
        ("app+0x30", "+4.9 KiB"), ("app+0x20", slower)], "the change in rate")


def test_causes_are_stacked_for_the_time_before_the_viewer_came(launch, tmp_path):
    rising = [1024 * second for second in range(30)]
    (tmp_path / "late").write_bytes(
        s.opening() + s.floors(1, 0, 1000, {0: rising}) + s.sample(1, 1, 9000)
        + s.sample(1, 28_000, 40_960) + s.record(10, 30_000) + s.END)
    window = launch(tmp_path / "late")
    window.click("Causes")
    window.find("Memory by cause", "drawing area")
    window.find("other heap blocks", "list item")
    assert window.shows("29.0 KiB") and window.shows("11.0 KiB")
    window.click("app+0x20", "list item")
    wait_until(lambda: "app+0x20" in window.selected("Growers"), "the band's grower")


def test_a_long_source_line_is_shown_whole(launch, tmp_path):
    line = "int main(void) { void *volatile lost = malloc(77); " + "lost = 0; " * 12 + "}"
    source = tmp_path / "long.c"
    source.write_text(f"#include <stdlib.h>\n{line}\n")
    subprocess.run(["gcc", "-g", "-o", tmp_path / "long", source], check=True)
    memview("run", "-o", tmp_path / "capture", "--", tmp_path / "long")
    window = launch(tmp_path / "capture")
    window.click("Call Tree")
    wait_until(lambda: "malloc(77)" in "".join(window.selected("Source")), "the line")
    rows = [text for text, in window.rows("Source", "Source")[1:]]
    assert len(rows) > 1 and "".join("".join(rows).split()) == "".join(line.split())


def test_flame_graph_selects_zooms_searches_and_inverts(launch, small):
    window = launch(small)
    window.click("Flame Graph")
    flame = window.find("Flame graph", "drawing area")

    def expect_selected(start):
        wait_until(lambda: flame.get_description().startswith(start), start)

    expect_selected("app+0x30\n4.9 KiB (98.0%)")
    window.click_on(flame, 0.01, 45)
    expect_selected("app+0x20\n100 B")
    window.press("Right", "Up", "Return")
    expect_selected("app+0x10\n5.0 KiB")
    window.find("app+0x10", "button")
    window.click("All")
    window.find("Double-click a frame")
    window.click("Invert")
    wait_until(lambda: window.click_on(flame, 0.5, 27) or "0x30" in flame.get_description(), "it")
    window.set_text("Search", "0X2")
    window.find("Matches: 100 B (2.0%)")
    window.set_text("Search", "app")
    window.find("Matches: 5.0 KiB (100%)")


def test_functions_sort_group_and_filter(launch, small):
    window = launch(small)
    window.click("Functions")
    window.expect_rows("Functions", "Function", [("app+0x30",), ("app+0x20",), ("app+0x10",)])
    window.expect_rows("Callers", "Total Callers", [("4.9 KiB", "app+0x10")])
    window.click_row("Callers", 0, DOUBLE)
    window.expect_rows("Callees", "Total Callees", [("4.9 KiB", "app+0x30"), ("100 B", "app+0x20")])
    window.click_on(window.find("Functions", "table").get_column_header(2))
    window.expect_rows("Functions", "Function", [("app+0x10",), ("app+0x20",), ("app+0x30",)])

    window.click_row("Functions", 1, RIGHT)
    window.pick("Focus on This Function")
    window.expect_rows("Functions", "Function Total",
                       [("app+0x10", "100 B"), ("app+0x20", "100 B")])
    window.click("Through: app+0x20")
    window.find("5.0 KiB in use")
    window.click_row("Functions", 2, RIGHT)
    window.pick("Charge to Its Caller")
    window.expect_rows("Functions", "Function Self",
                       [("app+0x10", "4.9 KiB"), ("app+0x20", "100 B")])
    window.click("By Module")
    window.expect_rows("Functions", "Module Total", [("app", "5.0 KiB")])
    assert window.close() == 0
    launch(small).find("Wrappers: app+0x30", "button")


def test_histogram_filters(launch, small):
    window = launch(small)
    window.click("Heap")
    sizes = window.find("Block sizes", "drawing area")
    wait_until(lambda: sizes.get_description().count("in 1 block") == 3, "the buckets")
    window.click_on(sizes, 0.99)
    window.find("Size: 4", "button")
    window.expect_rows("Functions", "Function Total", [("app+0x30", "1"), ("app+0x10", "1")])


def test_process_tree_and_names_that_look_like_markup(launch, tmp_path):
    (tmp_path / "two").write_bytes(
        s.opening(path="/absent/<b>&") + s.events(1, 5, s.allocate(0, 8))
        + s.process(2, "other") + s.process(3, "<i>", parent=1, origin=1)
        + s.sites(3, (4, s.HEAP)) + s.events(3, 9, s.allocate(0, 30)) + s.state(3, 9, lost=4))
    window = launch(tmp_path / "two")
    window.find("38 B in use")
    window.find("incomplete")
    window.find("<b>&+0x30 has the largest part")
    window.click("3 Processes")
    window.expect_rows("Processes", "Process", [("All Processes",), ("app (pid 101)",),
                                                ("<i> (pid 103)",), ("other (pid 102)",)])
    window.click_row("Processes", 2, DOUBLE)
    window.find("30 B in use")
    window.click("Call Tree")
    expect_tree(window, ("<b>&+0x10", "30 B", ""), ("<b>&+0x30", "30 B", "30 B"))


def test_comparing_two_captures_on_every_page(launch, tmp_path):
    one_build = s.record(2, 1, "/absent/app", b"\1" * 20, None, None, "mipsel")

    def write(name, first, second, leak):
        (tmp_path / name).write_bytes(
            s.opening().replace(s.module(1, "/absent/app"), one_build)
            + s.events(1, 10, s.allocate(0, first), s.allocate(1, second))
            + s.leaks(1, 1, leak) + s.scan(1, 1, 20) + s.END)
        return tmp_path / name

    before = write("before", 500, 40, s.leak(s.DIRECT, 0, 1, 500))
    window = launch(write("after", 200, 900, s.leak(s.DIRECT, 1, 1, 900)))
    window.click("Main Menu")
    window.click("Compare With a Capture")
    window.choose_file(before, opens=True)
    window.find("Baseline: before", "button")
    window.find("Peak: 1.1 KiB, +560 B", "button")
    window.click("app+0x20: −300 B against the baseline", "list item")
    wait_until(lambda: "app+0x20" in window.selected("Functions"), "the link's function")
    window.click("Call Tree")
    window.expect_rows("Call tree", "Function Change",
                       [("app+0x10", "+560 B"), ("app+0x30", "+860 B"), ("app+0x20", "−300 B")])
    window.click("Leaks")
    window.expect_rows("Leaks", "Function Leaked Change",
                       [("app+0x30", "900 B", "+900 B"), ("app+0x20", "0 B", "−500 B")])
    window.click("Flame Graph")
    window.find("Orange grew")
    window.click("Heap")
    window.click("Baseline: before")
    wait_until(lambda: not window.shows("+560 B"), "the change to go")


def test_a_real_program_agrees_with_the_report(native, launch, tmp_path):
    capture = tmp_path / "sensord.memtrace"
    memview("run", "-o", capture, "--", native.compile("sensord.c"), 1)
    window = launch(capture)
    window.click("Functions")
    window.choose("Allocations")

    def expect_report(*options):
        report = json.loads(memview("report", "--json", "--metric", "allocations",
                                    "--fold-wrappers", *options, capture).stdout)
        rows = {(row["name"], f"{row['total']:,}") for row in report["table"]["rows"]}
        assert rows
        wait_until(lambda: set(window.rows("Functions", "Function", "Total")) == rows, "the rows")

    expect_report()
    window.drag(timeline(window), 0.3, 0.7)
    start, end = re.findall(r"[\d.]+", window.find(" s to ", "button").get_name())
    expect_report("--from", start, "--to", end)
    window.click("Threads")
    threads = wait_until(lambda: window.rows("Threads", "Thread"), "the threads")
    window.click_row("Threads", threads.index(("http",)), DOUBLE)
    expect_report("--from", start, "--to", end, "--thread", "http")


def test_a_step_of_a_path_leads_to_its_line(native, launch, tmp_path):
    capture = tmp_path / "keeper.memtrace"
    memview("run", "-o", capture, "--", native.compile("keeper.cpp"))
    window = launch(capture)
    window.click("Holders")
    window.fill("Search", "enqueue")
    wait_until(lambda: not window.shows("broker.retained"), "the search")
    path = window.find("broker.clients.first →")
    assert path.get_name().replace("\xa0", " ").endswith("accept_client → a list from enqueue")
    window.click_on(path, 0.03, 6)
    wait_until(lambda: "Broker broker;" in window.selected("Source"), "the variable's line")
