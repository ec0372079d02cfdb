"""Opening, dropping, running, exporting, and finding symbols and sources."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from harness.capture import memview
from harness.job import wait_until

import stream as s
from desktop import xdotool


def test_empty_capture_on_every_page(launch, tmp_path):
    (tmp_path / "empty").write_bytes(s.HEADER + s.segment() + s.sync() + s.END)
    window = launch(tmp_path / "empty")
    for page in "Leaks", "Flame Graph", "Call Tree", "Functions", "Heap", "Holders", "Overview":
        window.click(page)
        window.find("No process was traced")


def test_dropped_file_is_remembered_and_outlasts_a_bad_one(launch, tmp_path):
    small = tmp_path / "a file.memtrace"
    small.write_bytes(s.small_capture())
    window = launch()
    window.find("drop a capture here")
    with subprocess.Popen([sys.executable, Path(__file__).with_name("drag_source.py"),
                           small.as_uri()]) as source:
        def drop():
            path = [word for x in (1320, 1290, 900, 700, 690)
                    for word in ("mousemove", x, 70, "sleep", "0.1")]
            xdotool("mousemove", 1350, 40, "mousedown", 1, *path, "mouseup", 1, "sleep", "0.3")
            return window.shows("5.0 KiB in use")

        try:
            xdotool("search", "--sync", "--onlyvisible", "--name", "Drag source")
            wait_until(drop, "the drop")
        finally:
            source.kill()

    (tmp_path / "bad").write_text("not a capture")
    window.click("Open…")
    window.choose_file(tmp_path / "bad", opens=True)
    window.find("is not a memtrace capture")
    window.click("Close", within="alert")
    window.find("5.0 KiB in use")
    assert window.close() == 0

    window = launch()
    window.click("a file.memtrace", "list item")
    window.find("5.0 KiB in use")


def test_export_is_what_the_command_writes(launch, tmp_path):
    small = tmp_path / "small"
    small.write_bytes(s.small_capture())
    window = launch("--metric", "allocated", "--from", "1.5", small)
    window.click("Main Menu")
    window.click("Export")
    window.click("Folded")
    window.choose_file(tmp_path / "out")
    wait_until((tmp_path / "out").exists, "the export")
    expected = memview("export", "--format", "folded", "--metric", "allocated", "--from", "1.5",
                       small)
    assert (tmp_path / "out").read_text() == expected.stdout == "app+0x10;app+0x30 5007\n"


def test_run_returns_the_status_and_leaves_no_file(launch):
    window = launch("run", "--", "sh", "-c", "exit 5")
    window.find("exited with status 5")
    assert window.close() == 5
    assert not [name for name in os.listdir(os.environ["TMPDIR"]) if "memview" in name]


def test_from_a_stripped_program_to_its_source_in_an_editor(native, launch, tmp_path):
    for name in "device", "symbols", "moved":
        (tmp_path / name).mkdir()
    programs = Path(__file__).resolve().parent.parent / "programs"
    built = native.compile("sensord.c", f"-ffile-prefix-map={programs}=/absent")
    shutil.copy(built, tmp_path / "symbols")
    shutil.copy(programs / "sensord.c", tmp_path / "moved")
    subprocess.run(["strip", "-o", tmp_path / "device" / "sensord", built], check=True)

    window = launch()
    window.click("Run a Program")
    window.fill("Command", f"'{tmp_path}/device/sensord' 1")
    window.click(" leaked ", "list item")
    window.click("Locate Symbols")
    wait_until(lambda: window.rows("Modules", "Module")[:1] == [("sensord",)], "the worst first")
    window.fill("Debug files", str(tmp_path / "nowhere"))
    window.find("does not exist")
    window.set_text("Source maps", f"/absent={tmp_path}/moved")
    window.fill("Debug files", str(tmp_path / "symbols"))
    wait_until(lambda: any("/symbols/" in file for file, in window.rows("Modules", "File Used")),
               "the file to be used")
    window.click("Close", within="dialog")
    wait_until(lambda: "malloc(512)" in "".join(window.selected("Source")), "the line")
    line = window.selected("Source")[1]

    window.click("Main Menu")
    window.click("Preferences")
    window.set_text("Editor", f"cp %f '{tmp_path}/line %l'")
    window.click("Close", within="dialog")
    window.click("Open in Editor")
    wait_until((tmp_path / f"line {line}").exists, "the editor")

    window.click("Function Menu")
    window.click("Suppress Its Leaks")
    window.find("Suppressed: reject_reading", "button")
    window.find("Nothing is leaked")


def test_a_local_program_is_scanned_while_it_runs(native, launch, tmp_path):
    window = launch("run", "--", "sh", "-c", f'echo $$ >{tmp_path}/pid; exec "$0"',
                    native.compile("sensord.c"))
    try:
        window.find("reject_reading has the largest part")
        window.click("Find Leaks")
        wait_until(lambda: "malloc(512)" in "".join(window.selected("Source")), "the line")
        window.find("· live")
    finally:
        os.kill(int((tmp_path / "pid").read_text()), signal.SIGTERM)
    assert window.close() == 128 + signal.SIGTERM
    assert not launch().shows("127.0.0.1"), "it is no device to remember"


def test_an_inspection_leads_with_its_largest_structure(native, launch):
    job = native.start([native.compile("heaps/elder.c"), 2000])
    job.expect("step 0\n")
    command = [native.memtraced, "inspect", "-o", "out", job.pid]
    native.run(command, {"MEMTRACE_PAUSE": "60s"}).check()
    window = launch(native.folder / "out")
    window.find("when inspected", "button")
    window.click("in 2,000 blocks of 41 to 56 bytes: in a list from peers", "label")
    wait_until(lambda: not window.shows("when inspected", "button"), "the page of its holders")
    window.find("peers", "")
