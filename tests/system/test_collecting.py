"""The ways to start a collector and to get its data."""

import re
import signal

import pytest

from harness import BUILD, MEMVIEW, WORKLOADS, memview, wait_until

pytestmark = pytest.mark.on("native", "board")

KEY = "0123456789abcdef"


def record(desktop, address, *options):
    """Starts a viewer, and returns once it has received something."""
    path = desktop.folder / "recorded.memtrace"
    viewer = desktop.start([MEMVIEW, "record", "--connect", address, "-o", path, *options])
    wait_until(lambda: not viewer.running or path.exists() and path.stat().st_size, "a stream")
    assert viewer.running, viewer.stderr
    return viewer, path


def finish(target, viewer, path):
    viewer.kill(signal.SIGINT)
    viewer.wait().check()
    capture = target.open(path)
    assert (capture.report["complete"], capture.report["lost_events"]) == (True, 0)
    return capture


def printed_key(job):
    return wait_until(lambda: re.search(r"\bkey:? +([\w-]{8,})", job.stderr), "the key")[1]


def start_waiter(target, env):
    waiter = target.start_traced([target.compile("waiter.c")], env)
    waiter.expect("ready")
    return waiter


@pytest.mark.on("glibc")
@pytest.mark.unshared
def test_sqlite_streams_with_the_printed_key(target, desktop):
    script = (WORKLOADS / "orders.sql").read_text().replace("300000", "3000")
    command = ["sqlite3", ":memory:"]
    listen, address = target.listen_address()
    job = target.start_traced(command, {"MEMTRACE_LISTEN": listen, "MEMTRACE_WAIT": 1}, script)
    viewer = record(desktop, address, "--key", printed_key(job))
    assert job.wait().behaviour == target.run(command, stdin=script).check().behaviour
    streamed = finish(target, *viewer)

    from_file = target.trace(command, stdin=script).capture.process()
    process = streamed.process()
    for figure in ("allocations", "frees", "allocated_bytes", "peak_bytes"):
        assert process[figure] == from_file[figure] > 3000
    assert process["arch"] == target.arch
    assert process["complete_stack_share"] >= 0.999
    assert streamed.under("sqlite3_step;sqlite3VdbeExec", "allocations") > 3000


@pytest.mark.on("board")
def test_wrong_key_is_named(target, desktop):
    """On a board, because a user needs no key for a collector on their own machine."""
    listen, address = target.listen_address()
    waiter = start_waiter(target, {"MEMTRACE_LISTEN": listen, "MEMTRACE_KEY": KEY})
    done = memview("record", "--connect", address, "--key", KEY[::-1], "-o", desktop.folder / "no")
    assert done.returncode == 2
    assert len(done.stderr.splitlines()) == 1 and "key" in done.stderr
    assert finish(target, *record(desktop, address, "--key", KEY)).process()["live_bytes"] == 1000
    waiter.stop().check()


def test_wait_holds_the_program_for_a_viewer(target, desktop):
    listen, address = target.listen_address()
    env = {"MEMTRACE_LISTEN": listen, "MEMTRACE_WAIT": 1}
    waiter = target.start_traced([target.compile("waiter.c")], env)
    key = printed_key(waiter)
    target.run(["sleep", "0.3"])
    assert waiter.running and waiter.stdout == ""
    viewer = record(desktop, address, "--key", key)
    waiter.expect("ready")
    assert finish(target, *viewer).under("main;at_start", "live") == 1000


def test_late_viewer_sees_the_past_and_the_present(target, desktop):
    listen, address = target.listen_address()
    env = {"MEMTRACE_LISTEN": listen, "MEMTRACE_KEY": KEY}
    assert target.trace([target.compile("known.c")], env).status == 5
    waiter = start_waiter(target, env)
    viewer = record(desktop, address, "--key", KEY)
    waiter.kill(signal.SIGUSR1)
    waiter.expect("served 1")
    capture = finish(target, *viewer)

    gone = capture.process(name="known")
    assert (gone["end"], gone["allocations"], gone["peak_bytes"]) == ("exit", 1115, 2_002_400)
    assert capture.under("main;spike", "peak", "--pid", gone["pid"]) == 2_000_000
    assert capture.process(name="waiter")["end"] == "running"
    assert capture.under("main;at_start", "live") == 1000
    assert capture.under("main;on_request", "live") == 1000


def test_record_stops_after_its_duration(target, desktop):
    listen, address = target.listen_address()
    start_waiter(target, {"MEMTRACE_LISTEN": listen, "MEMTRACE_KEY": "none"})
    path = desktop.folder / "short.memtrace"
    desktop.run([MEMVIEW, "record", "--connect", address, "-o", path, "--duration", 1]).check()
    assert target.open(path).report["complete"]
    assert target.open(path).process()["live_bytes"] == 1000


def test_foreground_collector_serves_programs_until_sigterm(target):
    output = target.folder / "service.memtrace"
    env = {"MEMTRACE_OUTPUT": output, "MEMTRACE_COLLECTOR": "/bin/false"}
    collector = target.start([target.memtraced, "-o", output])
    wait_until(lambda: target.run([target.memtraced, "status"], env).status == 0, "the collector")
    assert target.collector_pid(env) == collector.pid
    for _ in range(2):
        assert target.trace([target.compile("known.c")], env).messages == []
    assert collector.running
    collector.stop().check()
    capture = target.capture(output)
    assert capture.report["complete"]
    assert [process["allocations"] for process in capture.processes] == [1115, 1115]


@pytest.mark.parametrize("tool", [
    "memtraced", pytest.param("memview", marks=pytest.mark.on("native glibc"))])
def test_run_returns_the_status_once_the_file_is_complete(target, tool):
    assert target.shim.exists()
    command = [target.memtraced.with_name(tool), "run", "-o", "run.memtrace", "--"]
    done = target.run([*command, target.compile("family.c"), target.compile("known.c")])
    assert done.status == 5
    capture = target.capture("run.memtrace", wait=False)
    assert capture.report["complete"]
    assert [process["allocations"] for process in capture.processes] == [13, 5, 1115]


@pytest.mark.on("native glibc")
@pytest.mark.unsanitized
def test_installed_files_find_each_other(target):
    stage = target.folder / "stage"
    target.run(["make", "-C", BUILD, "install", f"DESTDIR={stage}"]).check()
    prefix = next(stage.rglob("bin/memtraced")).parents[1]
    program = target.compile("known.c")
    preloaded = {"LD_PRELOAD": prefix / "lib/libmemtrace.so", "MEMTRACE_OUTPUT": "shim.memtrace"}
    assert target.run([program], preloaded).stderr == ""
    for tool in ("memtraced", "memview"):
        done = target.run([prefix / "bin" / tool, "run", "-o", f"{tool}.memtrace", "--", program])
        assert done.status == 5
    for name in ("shim", "memtraced", "memview"):
        assert target.capture(f"{name}.memtrace").process()["allocations"] == 1115
    report = target.run([prefix / "bin/memview", "report", "--full", "shim.memtrace"])
    assert "spike" in report.check().stdout
