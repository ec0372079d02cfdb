"""The window on a collector that misbehaves, on real ones, and on a board."""

import json
import os
import re

from harness.board import Board
from harness.capture import memview
from harness.job import wait_until
from harness.paths import BUILD
from harness.target import Target
from harness.toolchain import toolchain

import noise
import stream as s
from chunks import chunks_of
from desktop import Atspi
from fake_collector import FakeCollector, expect
from relay import Relay


def plotted(window):
    return window.find("Memory over time", "drawing area").get_description()


def plotted_heap(window):
    number, unit = re.search(r"Heap: ([\d.]+) (\w+)", plotted(window)).groups()
    return float(number) * 1024 ** ["B", "KiB", "MiB"].index(unit)


def start_sensord(target, **settings):
    listen, address = target.listen_address()
    settings = {"MEMTRACE_LISTEN": listen, "MEMTRACE_KEY": "sesame", **settings}
    job = target.start_traced([target.compile("sensord.c")], settings)
    wait_until(lambda: target.run([target.memtraced, "status"], settings).status == 0,
               "the collector")
    return address, job


def test_from_nothing_to_a_key_a_lost_link_and_back(launch):
    collector = FakeCollector()
    window = launch()
    window.click("Connect to a Device")
    window.fill("Address", "[oops")
    window.find("[oops")
    window.fill("Address", collector.address)
    with collector.accept_offer() as link:
        window.find("Connecting…")
        link.sendall(noise.WRONG_KEY)
    window.find("Enter the Device’s Key")
    window.fill("Key", "sesame")
    with collector.accept("sesame") as link:
        link.sendall(s.opening() + s.events(1, 10, s.allocate(0, 8), s.allocate(1, 5)))
        window.find("13 B allocated")
        window.click("Call Tree")
        window.click_row("Call tree", 2)
        window.find("app+0x30")
    window.find("is lost")
    with collector.accept("sesame") as link:
        link.sendall(s.HEADER + s.segment(tick=900) + s.process(1) + s.totals(1, 900, 3, 10, 8)
                     + s.sync(900))
        window.find("85 B allocated")
        assert not window.shows("is lost")
        assert window.shows("app+0x30"), "the selection outlives an update"
        window.click_row("Call tree", 0)
        window.press("minus")
        link.sendall(s.events(1, 950, s.allocate(1, 100)))
        window.expect_rows("Call tree", "Function Total", [("app+0x10", "185 B")])
    collector.close()

    window = launch()
    window.click(collector.address, "list item")
    window.find("Connection refused")
    window.click("Cancel")
    window.click("Forget")
    wait_until(lambda: not window.shows(collector.address), "the device to go")


def test_mark_find_leaks_a_refusal_and_growth(launch):
    collector = FakeCollector()
    window = launch("--connect", collector.address, "--key", "k", "--no-fetch")
    with collector.accept("k") as link:
        link.sendall(s.opening() + s.floors(1, 0, 1000, {1: [64 * second for second in range(30)]})
                     + s.system(0, 1000, (0, 88, "dnsmasq", [100 + second for second in range(30)]))
                     + s.record(7, 1, 30000, 1920, 1920, 0, 0, 230400 * 5))
        window.find("app+0x30: grows by 225.0 KiB/h")
        window.find("dnsmasq (pid 88), which is not traced")
        window.find("runs out in about")
        window.click("Mark")
        expect(link, s.record(67, ""))
        link.sendall(s.record(12, 0, 20000, "<b>"))
        wait_until(lambda: "Marks: 1" in plotted(window), "the mark")

        window.click("Find Leaks")
        expect(link, s.record(66))
        link.sendall(s.scan(1, 1, 30000, "a debugger is attached"))
        window.find("did not run: a debugger is attached")
        window.find("No leak scan has run")
        window.press("ctrl+l")
        expect(link, s.record(66))
        link.sendall(s.leaks(1, 2, s.leak(s.DIRECT, 0, 2, 64), s.leak(s.INDIRECT, 1, 3, 30))
                     + s.scan(1, 2, 30001))
        window.find("paused the program for 2.5 ms")
        window.expect_rows("Leaks", "Function Leaked Blocks",
                           [("app+0x20", "94 B", "2"), ("app+0x30", "30 B", "3")])
        window.expect_rows("Growers", "Function Rate", [("app+0x30", "225.0 KiB/h")])
        assert not window.shows("did not run")
        link.sendall(s.END)
        wait_until(lambda: not window.shows("Find Leaks", "button"), "the buttons to go")
    collector.close()


def test_pause_cpu_and_the_snapshot_of_a_death(native, launch, tmp_path):
    address, job = start_sensord(native, MEMTRACE_STATE=tmp_path / "MEMTRACE_STATE",
                                 MEMTRACE_SAMPLE="1k")
    window = launch("--connect", address)
    window.find("Not Freed: ≈", "button")
    window.click("Pause")
    window.find("· paused")
    window.click("Pause")
    wait_until(lambda: not window.shows("· paused"), "recording to resume")
    window.click("CPU")
    wait_until(lambda: "CPU: " in plotted(window), "the CPU's track")
    window.choose("CPU")
    window.find(" sample")

    job.kill()
    window.find("ended at")
    window.click("sensord", "list item", within="Snapshots")
    window.find("because a process died")


def test_from_a_device_that_traces_nothing_to_inspecting_attaching_and_detaching(native, launch):
    listen, address = native.listen_address()
    collector = native.start([native.memtraced, "--listen", listen], {"MEMTRACE_PAUSE": "60s"})
    collector.expect("listening")
    name = f"<b>_{os.getpid()}"
    for suffix, flags in ("", []), ("s", ["-static"]):
        program = native.write(name + suffix, native.compile("sensord.c", *flags).read_bytes())
        program.chmod(0o700)
        pid = native.start([program]).pid
    window = launch("--connect", address)
    window.find("Choose a process")

    window.fill("Search", name + "s")
    window.find(f"{name}s (pid {pid}) is a static program")
    window.press("alt+a")
    window.find(f"Cannot attach to {name}s (pid {pid}): ")

    window.fill("Search", name)
    states = ("Running processes", "Process", "State")
    wait_until(lambda: len(window.rows(*states)) == 2, "both programs")
    window.click_row(states[0], [row[1] for row in window.rows(*states)].index(""))
    window.find("is not traced")
    window.click("Attach")
    window.find(" allocated")
    assert f"{name} (pid" in window.text("· live")

    window.press("ctrl+t")
    window.find("Attached to")
    wait_until(lambda: "attached" in window.selected(states[0]), "its new state")
    window.click("Detach")
    window.find("Detached from")
    window.click("Inspect")
    window.find("inspection-")


def test_the_list_puts_what_grows_first_and_calls_nothing_level_unwatched(launch):
    collector = FakeCollector()
    window = launch("--connect", collector.address, "--key", "k", "--no-fetch")
    listed = [(7, "big", 9 << 20, 1), (88, "dnsmasq", 1 << 20, 1), (9, "new", 8192, 1),
              (5, "small", 4096, 0)]
    result = b"".join(chunks_of(s.HEADER + s.record(41, pid, name, "", "", size, is_watched))[0][2]
                      for pid, name, size, is_watched in listed)
    with collector.accept("k") as link:
        link.sendall(s.HEADER + s.record(1, 7, 1, *[None] * 8, 1) + s.sync()
                     + s.system(0, 1000, (0, 7, "big", [9000] * 30),
                                (0, 9, "new", [0] * 18 + [8] * 12),
                                (0, 88, "dnsmasq", [100 + second for second in range(30)]))
                     + s.record(10, 30000))
        expect(link, s.record(80, 1))
        link.sendall(s.record(40, 1, None, None, "the device says no", 0, 0, len(result)))
        expect(link, s.record(68, 1, 0, None, 0, None, None, 1))
        link.sendall(s.chunk(12, s.varints(1, len(result), 0, 0) + result))
        window.expect_rows("Running processes", "PID Growth", [
            ("88", "3.5 MiB/h"), ("7", "none steady in 30 s"), ("9", "not known yet"),
            ("5", "not watched")])
        window.click_row("Running processes", 0)
        window.find("The device says no")
        attach = window.find("Attach", "button")
        assert not attach.get_state_set().contains(Atspi.StateType.SENSITIVE)
        link.sendall(s.END)
    collector.close()


def test_a_board_from_connecting_to_the_leaking_line(launch, tmp_path):
    board = Board("armhf")
    try:
        board.enter(tmp_path)
        target = Target("board-armhf", toolchain("armhf"), board, tmp_path)
        relay = Relay(start_sensord(target)[0])
        window = launch("--connect", relay.address, "--key", "sesame", *target.symbol_options)
        window.find("armhf")
        heap = plotted_heap(window)
        wait_until(lambda: plotted_heap(window) > heap, "the curve to rise")
        window.click("Find Leaks")
        wait_until(lambda: "malloc(512)" in "".join(window.selected("Source")), "the line")

        relay.unplug()
        window.find("link lost")
        heap = plotted_heap(window)
        relay.plug()
        window.find("· live")
        wait_until(lambda: plotted_heap(window) > heap, "the curve to rise again")
        window.click("Stop")
        wait_until(lambda: not window.shows("· live"), "the end")
        relay.close()
    finally:
        board.switch_off()

    saved = tmp_path / "saved"
    window.press("ctrl+s")
    window.choose_file(saved)
    wait_until(saved.exists, "the saved capture")
    report = json.loads(memview("report", "--json", *target.symbol_options, saved).stdout)
    assert report["complete"]
    assert window.selected("Leaks")[1] == f"{report['processes'][0]['leaks'][0]['blocks']:,}"
    window.click("Overview")
    window.find(f"Allocations: {report['processes'][0]['allocations']:,},", "button")
    assert window.text("not freed") in memview("report", "--full", saved).stdout


def test_a_device_with_nothing_on_it_is_offered_the_kit(launch, tmp_path, monkeypatch):
    """The device is this machine, with a folder of the test's in place of /tmp."""
    kit = tmp_path / "data/memtrace/kits/x86_64"
    kit.mkdir(parents=True)
    for name in "libmemtrace.so", "memtraced":
        (kit / name).symlink_to(BUILD / name)
    (tmp_path / "device").mkdir()
    ssh = tmp_path / "ssh"
    ssh.write_text(f"""#!/bin/bash
        export HOME={tmp_path}/device PATH=/usr/bin:/bin MEMTRACE_LISTEN=off
        [[ $* == *--stdio* ]] && echo 'sh: memtraced: not found' >&2 && exit 127
        while read -r line; do eval "${{line//'/tmp /run /dev/shm'/}}"; done
    """)
    ssh.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    window = launch()
    window.click("Connect to a Device")
    window.fill("Address", "ssh://root@board")
    window.find("The Device Has No Collector")
    window.click("Deploy memtrace")
    report = window.text("Copied the kit for x86_64")
    assert f"LD_PRELOAD={tmp_path}/device/libmemtrace.so" in report
    window.click("Connect", within="Deploy memtrace")
    window.find("The Device Has No Collector")  # The stand-in for ssh still says so.
