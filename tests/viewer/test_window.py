"""The real window, on files, live programs, a collector that misbehaves, and a board."""

import json
import os
import re
import sys

import pytest
from harness.board import Board
from harness.capture import memview
from harness.job import wait_until
from harness.local import LocalMachine
from harness.target import Target
from harness.toolchain import toolchain

import stream as s
from desktop import Desktop, Window
from fake_collector import FakeCollector, expect


@pytest.fixture(scope="module", autouse=True)
def desktop():
    desktop = Desktop()
    yield
    desktop.close()


@pytest.fixture
def launch():
    windows = []

    def start(*arguments):
        windows.append(Window(*arguments))
        return windows[-1]
    yield start
    assert all(window.close() == 0 for window in windows if window.process.returncode is None)


@pytest.fixture
def native(tmp_path):
    machine = LocalMachine()
    machine.enter(tmp_path)
    yield Target("x86_64", toolchain("x86_64"), machine, tmp_path)
    machine.leave(tmp_path)


@pytest.fixture
def small(tmp_path):
    (tmp_path / "small").write_bytes(s.small_capture())
    return tmp_path / "small"


def tree(window):
    return [(function, total, own) for total, _, own, function, _ in window.rows()]


def allocations(window):
    return int(re.search(r"Allocations: (\d+)", window.text("Allocations: ").replace(",", ""))[1])


def plotted_heap(window):
    description = window.find("Memory over time", "drawing area").get_description()
    number, unit = re.search(r"Heap: ([\d.]+) (\w+)", description).groups()
    return float(number) * 1024 ** ["B", "KiB", "MiB"].index(unit)


def reported(path, *options):
    return json.loads(memview("report", "--json", *options, path).stdout)


def save(window, path):
    window.click("Save…")
    window.fill(str(path))
    wait_until(path.exists, "the saved capture")


def test_file_metrics_and_directions(launch, small):
    window = launch(small)
    window.find("5.0 KiB in use at the highest point")
    window.find("Symbols are missing for 1 file")
    assert tree(window) == [("app+0x10", "5.0 KiB", ""), ("app+0x30", "4.9 KiB", "4.9 KiB"),
                            ("app+0x20", "100 B", "100 B")]
    window.click("Bottom-Up")
    window.choose("Allocations")
    window.find("3 calls")
    assert tree(window) == [("app+0x30", "2", "2"), ("app+0x10", "2", ""), ("app+0x20", "1", "1")]


def test_dragged_range_agrees_with_the_report(launch, small):
    window = launch(small)
    window.choose("Not Freed")
    window.drag(window.find("Memory over time", "drawing area"), 0.6, 0.4)
    start, end = re.findall(r"[\d.]+", window.find(" s to ", "button").get_name())
    caption = window.text("in this range")
    assert caption.startswith("4.9 KiB")
    assert caption in memview("report", "--from", start, "--to", end, small).stdout
    window.press("Escape")
    window.find("100 B allocated and not freed")


def test_process_chooser_and_names_that_look_like_markup(launch, tmp_path):
    (tmp_path / "two").write_bytes(
        s.opening(path="/absent/<b>&") + s.events(1, 5, s.allocate(0, 8)) + s.process(2, "<i>")
        + s.sites(2, (4, s.HEAP)) + s.events(2, 9, s.allocate(0, 30)) + s.state(2, 9, lost=4))
    window = launch(tmp_path / "two")
    window.find("38 B in use")
    window.find("incomplete")
    window.choose("<i> (pid 102)")
    window.find("30 B in use")
    assert tree(window) == [("<b>&+0x10", "30 B", ""), ("<b>&+0x30", "30 B", "30 B")]


def test_empty_capture(launch, tmp_path):
    (tmp_path / "empty").write_bytes(s.HEADER + s.segment() + s.sync() + s.END)
    launch(tmp_path / "empty").find("No process was traced")


def test_from_nothing_to_a_key_a_lost_link_and_back(launch):
    collector = FakeCollector()
    window = launch()
    window.click("Connect to a Device")
    window.fill(collector.address)
    with collector.accept():
        window.find("Connecting…")
    window.fill("sesame")
    with collector.accept("sesame") as link:
        link.sendall(s.opening() + s.events(1, 10, s.allocate(0, 8), s.allocate(1, 5)))
        window.find("13 B allocated")
        window.select_row(2)
        window.find("app+0x30")
    window.find("is lost")
    with collector.accept("sesame") as link:
        link.sendall(s.HEADER + s.segment(tick=900) + s.process(1) + s.totals(1, 900, 3, 10, 8)
                     + s.sync(900))
        window.find("85 B allocated")
        assert not window.shows("is lost")
        assert window.shows("app+0x30"), "the selection outlives an update"
        window.select_row(0)
        window.press("minus")
        link.sendall(s.events(1, 950, s.allocate(1, 100)))
        window.find("185 B allocated")
        assert tree(window) == [("app+0x10", "185 B", "")]
    collector.close()
    launch("--connect", collector.address).find("Connection refused")


def test_live_program_rises_and_is_saved(native, launch, tmp_path):
    listen, address = native.listen_address()
    native.start_traced([native.compile("sensord.c")], {"MEMTRACE_LISTEN": listen})
    wait_until(lambda: native.run([native.memtraced, "status"], {"MEMTRACE_LISTEN": listen})
               .status == 0, "the collector")
    window = launch("--connect", address)
    window.find("sensord (pid")
    count, heap = allocations(window), plotted_heap(window)
    wait_until(lambda: allocations(window) > count and plotted_heap(window) > heap, "a rise")

    window.click("Find Leaks")
    window.find("paused the program")
    assert any(row[3] == "reject_reading" for row in window.rows())
    window.choose("Not Freed")

    window.click("Stop")
    wait_until(lambda: not window.shows("· live"), "the end")
    window.click("Bottom-Up")
    wait_until(lambda: any(row[3] == "reject_reading" and row[4].startswith("sensord.c:")
                           for row in window.rows()), "the leak")
    save(window, tmp_path / "saved")
    report = reported(tmp_path / "saved")
    assert report["complete"] and report["processes"][0]["allocations"] == allocations(window)
    assert window.text("not freed") in memview("report", tmp_path / "saved").stdout


def test_mark_find_leaks_and_a_refusal(launch):
    collector = FakeCollector()
    window = launch("--connect", collector.address, "--key", "k")
    with collector.accept("k") as link:
        link.sendall(s.opening() + s.floors(1, 0, 1000, {1: [64 * second for second in range(30)]})
                     + s.record(7, 1, 30000, 1920, 1920, 0, 0, 230400 * 5))
        window.click("Mark")
        expect(link, s.record(67, ""))
        link.sendall(s.record(12, 0, 20000, "<b>"))
        timeline = window.find("Memory over time", "drawing area")
        wait_until(lambda: "Marks: 1" in timeline.get_description(), "the mark")

        window.click("Find Leaks")
        expect(link, s.record(66))
        link.sendall(s.scan(1, 1, 30000, "a debugger is attached"))
        window.find("did not run: a debugger is attached")
        window.find("No leak scan has run")
        window.press("ctrl+l")
        expect(link, s.record(66))
        link.sendall(s.leaks(1, 2, s.leak(s.DIRECT, 0, 2, 64)) + s.scan(1, 2, 30001))
        window.find("paused the program for 2.5 ms")
        assert tree(window)[1:] == [("app+0x20", "64 B", "64 B")]
        assert not window.shows("did not run")

        window.choose("Growth")
        window.find("runs out in about 5 hours")
        assert tree(window)[1:] == [("app+0x30", "225.0 KiB/h", "225.0 KiB/h")]
        link.sendall(s.END)
        wait_until(lambda: not window.shows("Find Leaks", "button"), "the buttons to go")
    collector.close()


def test_run_returns_the_status_and_leaves_no_file(launch):
    window = launch("run", "--", sys.executable, "-c", "raise SystemExit(5)")
    window.find("exited with status 5")
    assert allocations(window) > 0
    assert window.close() == 5
    assert not list(filter(lambda name: "memview" in name, os.listdir(os.environ["TMPDIR"])))


def test_sqlite_on_a_board(launch, tmp_path):
    board = Board("armhf")
    try:
        board.enter(tmp_path)
        target = Target("board-armhf", toolchain("armhf"), board, tmp_path)
        listen, address = target.listen_address()
        script = ("create table t(x); with recursive n(i) as (select 1 union all select i + 1 "
                  "from n) insert into t select randomblob(40) from n where i % 200 = 0;")
        settings = {"MEMTRACE_LISTEN": listen, "MEMTRACE_KEY": "sesame"}
        target.start_traced([target.stock("/usr/bin/sqlite3"), ":memory:", script], settings)
        wait_until(lambda: target.run([target.memtraced, "status"], settings).status == 0,
                   "the collector")
        window = launch("--connect", address, "--key", "sesame", *target.symbol_options)
        window.find("armhf")
        heap = plotted_heap(window)
        wait_until(lambda: plotted_heap(window) > heap, "the curve to rise")
        wait_until(lambda: any(row[3] == "sqlite3_step" for row in window.rows()), "a name")
    finally:
        board.switch_off()
