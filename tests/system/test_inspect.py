"""A process that was never traced tells the sizes and holders of its blocks, or says why not."""

import json
import re
import subprocess

import pytest

from attaching import PATIENT, Veteran, attach, detach
from harness import memview, wait_until
from inspecting import PEER_LINE, Elder, has_size, inspect, scan_and_detach, try_to_inspect

# slow/test_day_eight.py has the boards.
pytestmark = pytest.mark.on("native")
LITTLE_MEMORY = {"MEMTRACE_MEMORY": "1m"}


def find_finding(capture, size):
    return next(finding for finding in capture.report["findings"]
                if finding["old_groups"] and has_size(finding["old_groups"][0], size))


def check_status(capture, *limit):
    return memview("check", *limit, *capture.symbol_options, capture.path).returncode


@pytest.mark.parametrize("flags", [(), ("-static",)], ids=["dynamic", "static"])
def test_the_list_and_the_leak_are_found(target, flags):
    elder = Elder(target, 5000, flags=flags)
    maps = target.read(f"/proc/{elder.pid}/maps")
    before = inspect(target, elder.pid)
    assert b"memtrace" not in target.read(f"/proc/{elder.pid}/maps").replace(maps, b"")
    first = before.report["findings"][0]
    assert first["verdict"].startswith("in a list from peers;")
    assert has_size(first["old_groups"][0], 48)
    assert first["old_groups"][0]["blocks"] == 5000
    leak = find_finding(before, 200)
    # A stale pointer can hide a block.
    assert leak["kind"] == "leak" and 490 <= leak["leaked_blocks"] <= 500
    assert before.process()["leaked_bytes"] == leak["leaked_bytes"]
    assert b"peer's name" not in before.path.read_bytes()

    elder.step()
    after = inspect(target, elder.pid)
    diff = after.view("diff", "--metric", "live", before.path)
    assert re.search(r"1\. \+.*\n +\[blocks of (48|\d+ to [456]\d) bytes\]\n"
                     r" +Held by peers → a list", diff)
    elder.finish()


def test_what_one_moment_cannot_show_does_not_pass(target):
    elder = Elder(target, 2000, "nameless")
    capture = inspect(target, elder.pid)
    assert [check_status(capture, f"--max-{limit}", "1G") for limit in
            ("leaked", "growth", "peak")] == [0, 2, 2]
    assert capture.process()["allocations"] is None
    summary = try_to_inspect(target, elder.pid).check().stdout
    assert re.search(r" in 2000 blocks of .*, in a list or tree from elder\+0x", summary)
    elder.finish()


def test_threads_in_the_allocator_cause_no_false_leak(target):
    elder = Elder(target, 200, "busy", "nameless")
    for _ in range(10):
        summary = try_to_inspect(target, elder.pid).check().stdout
        assert " in 200 blocks of " in summary and "leaked" not in summary, summary
    elder.finish()


def test_nodes_of_many_sizes_are_one_list(target):
    elder = Elder(target, 6000, "uneven", "nameless")
    first = inspect(target, elder.pid).report["findings"][0]
    assert first["verdict"].startswith("in a list from peers;")
    assert first["holders"]["blocks"] == 6000
    elder.finish()


@pytest.mark.on("native glibc")
def test_objects_are_grouped_by_class(target):
    job = target.start([target.compile("heaps/herd.cpp")])
    job.expect("step 0\n")
    first = inspect(target, job.pid).report["findings"][0]
    assert [(group["class"], group["blocks"]) for group in first["old_groups"]] == [
        ("Goat", 3000), ("Goose", 1000)]
    assert first["verdict"].startswith("held from herd")


@pytest.mark.parametrize("limit", [LITTLE_MEMORY, {"MEMTRACE_PAUSE": "1ms"}],
                         ids=["memory", "pause"])
def test_a_heap_that_is_too_large_keeps_its_sizes_and_holders(target, limit):
    elder = Elder(target, 60000)
    capture = inspect(target, elder.pid, limit)
    first = capture.report["findings"][0]
    assert first["verdict"].startswith("in a list from peers;")
    assert first["old_groups"][0]["blocks"] == 60000
    lost = find_finding(capture, 200)
    assert lost["verdict"].startswith("probably leaked")
    assert 5900 <= lost["old_groups"][0]["blocks"] <= 6000
    process = capture.process()
    assert (process["leaked_bytes"], process["scan"]["paused"]) == (None, False)
    assert "read while it ran" in capture.view("report")
    assert check_status(capture, "--max-leaked", "1G") == 2
    elder.finish()


@pytest.mark.parametrize("place, pause", [("mapping", "60s"), ("mapping", "1ms"),
                                          ("guarded", "60s")])
def test_memory_outside_the_heap_is_a_finding(target, place, pause):
    elder = Elder(target, 20000, "nameless", place)
    capture = inspect(target, elder.pid, {"MEMTRACE_PAUSE": pause})
    assert 0 < capture.process()["rss"]["stacks_bytes"] < 1 << 20
    first = capture.report["findings"][0]
    assert first["kind"] == "unseen" and 4 << 20 <= first["size_bytes"] < 5 << 20
    assert check_status(capture, "--max-leaked", "1G") == 2
    elder.finish()


@pytest.mark.parametrize("history", ["preloaded", "attached", "detached", "attached twice"])
def test_a_shim_that_is_there_already_is_no_part_of_the_program(target, history):
    def unknown_bytes(capture):
        return capture.process()["rss"]["other_bytes"]

    elder = Elder(target, 2000)
    usual_bytes = unknown_bytes(inspect(target, elder.pid))
    pid = elder.pid
    if history == "preloaded":
        twin = target.start_traced(elder.command)
        twin.expect("step 0\n")
        pid = twin.pid
    else:
        attach(target, pid, "first").check()
        elder.step()
    if history in ("detached", "attached twice"):
        detach(target, pid).check()
    if history == "attached twice":
        # Other settings take another copy of the shim.
        attach(target, pid, "out", {"MEMTRACE_DEPTH": "100"}).check()
        elder.step()
        assert unknown_bytes(scan_and_detach(target, pid)) < usual_bytes + (48 << 10)
    capture = inspect(target, pid)
    assert unknown_bytes(capture) < usual_bytes + (48 << 10)
    assert capture.report["findings"][0]["verdict"].startswith("in a list from peers;")
    notes = find_finding(capture, 200)
    assert notes["kind"] == "leak"
    # musl's loader drops its list of constructors if malloc is not its own.
    dropped_bytes = 64 if (history, target.toolchain.libc) == ("preloaded", "musl") else 0
    assert capture.process()["leaked_bytes"] - notes["leaked_bytes"] <= dropped_bytes
    elder.finish()


@pytest.mark.on("native glibc")
def test_an_unknown_allocator_gets_the_split_of_rss_and_no_all_clear(target):
    jemalloc = target.stock("/usr/lib/x86_64-linux-gnu/libjemalloc.so.2")
    elder = Elder(target, 20000, env={"LD_PRELOAD": jemalloc})
    capture = inspect(target, elder.pid)
    report = capture.view("report")
    assert "was not seen: it has not used the malloc of glibc or musl" in report
    assert "RSS is " in report and "no leak" not in report.lower()
    assert (capture.process()["live_bytes"], capture.process()["leaked_bytes"]) == (None, None)
    assert capture.report["findings"][0]["kind"] == "unseen"
    assert check_status(capture, "--max-leaked", "1G") == 2
    elder.finish()


def test_inspections_at_once_take_turns(target):
    elder = Elder(target, 20000)
    jobs = {name: target.start([target.memtraced, "inspect", "-o", name, elder.pid], PATIENT)
            for name in ("one", "two", "three")}
    for name, job in jobs.items():
        job.wait().check()
        assert target.capture(name, wait=False).process()["scan"]["paused"]
    elder.finish()


@pytest.mark.on("native glibc")
def test_refusals_name_their_cause(target):
    elder = Elder(target, 200)
    piped = subprocess.run([target.memtraced, "inspect", "-o", "-", str(elder.pid)], check=True,
                           capture_output=True, timeout=60).stdout
    assert target.open(target.write("piped", piped)).process()["inspected"]
    done = try_to_inspect(target, elder.pid, "-o", "no/such/folder")
    assert done.status == 2 and "cannot write no/such/folder" in done.stderr

    stranger = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    if target.run([*stranger, "true"]).status == 0:
        program = target.write("memtraced", target.memtraced.read_bytes())
        program.chmod(0o755)
        done = target.run([*stranger, program, "inspect", elder.pid])
        assert done.status == 2 and "it belongs to user 0; run memtraced as root" in done.stderr

    debugger = target.start(["/usr/bin/strace", "-o", "/dev/null", "-p", elder.pid])
    debugger.expect("attached")
    done = try_to_inspect(target, elder.pid)
    assert done.status == 2 and f"attached to it: strace (pid {debugger.pid})" in done.stderr
    debugger.stop()
    elder.finish()


@pytest.mark.parametrize("limit", [{}, LITTLE_MEMORY], ids=["listed", "counted"])
def test_old_blocks_are_charged_to_the_line_that_matches(target, limit):
    elder = Elder(target, 50000)
    attach(target, elder.pid, "out", limit).check()
    elder.step()
    capture = scan_and_detach(target, elder.pid)
    first = capture.report["findings"][0]
    assert (first["function"], first["line"]) == ("add_peers", PEER_LINE)
    assert (first["old_groups"][0]["blocks"], first["old_groups"][0]["match"]) == (
        50000, "size_and_holder")
    assert "inferred" in first["details"][0]
    lost = next(finding for finding in capture.report["findings"]
                if finding["function"] == "lose_notes")
    assert lost["old_groups"][0]["blocks"] >= 4900
    assert capture.under("[allocated before attaching]", "live") > 50000 * 48
    assert capture.under("[allocated before attaching]", "allocations") == 0
    assert capture.process()["unmatched_frees"] == 0
    elder.finish()


def test_calls_that_pass_no_hook_cause_no_false_leak(target):
    elder = Elder(target, 1000, "nameless", "saved")
    attach(target, elder.pid, "out").check()
    # What passes the hooks before the first scan cannot be told from older blocks.
    target.run([target.memtraced, "scan"], {"MEMTRACE_OUTPUT": "out"}).check()
    elder.step()
    capture = scan_and_detach(target, elder.pid)
    assert capture.under("use_saved_addresses", "allocations") == 100
    assert capture.under("use_saved_addresses", "live") == capture.process()["leaked_bytes"] == 0
    assert capture.under("[allocated past the hooks]", "live") >= 100 * 700
    assert "Cannot see all of this allocator" not in capture.view("report")
    elder.finish()


def test_many_blocks_past_the_hooks_are_not_passed_over(target):
    veteran = Veteran(target, "+save add-by-saved")
    veteran.attach().check()
    target.run([target.memtraced, "scan"], {"MEMTRACE_OUTPUT": "out"}).check()
    veteran.step()
    capture = veteran.detach()
    assert "Cannot see all of this allocator" in capture.view("report")
    assert memview("check", "--max-leaked", "0", capture.path).returncode == 2
    veteran.finish()


@pytest.mark.waits
def test_the_opening_balance_is_no_growth(target):
    elder = Elder(target, 100000, "steady", "nameless")
    elder.step()
    attach(target, elder.pid, "out").check()

    def grows():
        text = memview("report", "--json", target.capture("out", wait=False).path).stdout
        return text and json.loads(text)["processes"][0]["growth_bytes_per_hour"]
    wait_until(grows, "enough history")
    capture = scan_and_detach(target, elder.pid)
    first = capture.report["findings"][0]
    assert (first["kind"], first["function"]) == ("growth", "add_peers")
    assert first["old_groups"][0]["blocks"] >= 100000
    assert capture.under("[allocated before attaching]", "growth") == 0
    # At most 200 peers a second.
    assert capture.process()["growth_bytes_per_hour"] < 2 * 200 * 3600 * 48
    elder.finish()
