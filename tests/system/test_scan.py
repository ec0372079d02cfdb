"""The scan for unreachable blocks, on programs whose leaks are known."""

import os
import re
import signal

import pytest

from harness import wait_until
from harness.paths import PROGRAMS
from scanning import LOST, WITHOUT_STOPPING, Running, expect_leaks, leaks_by_function, lost_in

ALL = list(LOST)
MIB = 1 << 20
has_ptrace = pytest.mark.on("native", "board")


@pytest.fixture
def shapes(target):
    return target.compile("leaks/shapes.c", "-pthread")


@pytest.fixture
def busy(target):
    return target.compile("leaks/busy.c", "-pthread")


def refusing(target, calls):
    return [target.compile("leaks/refuse.c"), calls]


def scan_shapes(target, desktop, program, **options):
    running = Running(target, desktop, [program, "wait", *ALL], **options)
    assert running.record().process()["leaked_bytes"] is None
    capture = running.scan()
    running.job.stop().check()
    return capture


@pytest.mark.unshared
def test_at_exit(target, shapes):
    chosen = WITHOUT_STOPPING if target.kind == "qemu" else ALL
    capture = expect_leaks(
        target, lambda: target.trace([shapes, "exit", *chosen]).check().capture, chosen)
    scan = capture.process()["scan"]
    assert (scan["cause"], scan["threads_ran"]) == ("exit", target.kind == "qemu")


@pytest.mark.on("native")
def test_what_the_allocator_left_in_a_sleeping_thread_hides_no_leak(target):
    capture = target.trace([target.compile("leaks/asleep.c")]).check().capture
    assert leaks_by_function(capture) == {"lose_in_scratch_register": 152}


@has_ptrace
def test_stack_that_mlock_has_split_is_read_whole(target, desktop):
    running = Running(target, desktop, [target.compile("leaks/stacks.c", "-pthread"), "split"])
    # The last block can linger in a register.
    assert leaks_by_function(running.scan()) in ({"lose_blocks": 400}, {"lose_blocks": 360})
    running.job.stop().check()


@has_ptrace
@pytest.mark.unshared
def test_on_request(target, desktop, shapes):
    process = expect_leaks(target, lambda: scan_shapes(target, desktop, shapes), ALL).process()
    assert process["leaked_bytes"] == sum(lost_in(ALL).values())
    assert process["scan"]["pause_seconds"] > 0
    assert (process["scan"]["interior_bytes"], process["scan"]["interior_blocks"]) == (400, 2)


@pytest.mark.on("native")
@pytest.mark.parametrize("shape, direct, indirect", [
    ("list", (48, 1), (99 * 48, 99)),
    ("cycle", (64 + 72, 2), (19 * 64, 19)),
])
def test_each_group_has_one_owner(target, shapes, shape, direct, indirect):
    scan = target.trace([shapes, "exit", shape]).capture.process()["scan"]
    assert (scan["direct_bytes"], scan["direct_blocks"]) == direct
    assert (scan["indirect_bytes"], scan["indirect_blocks"]) == indirect


@pytest.mark.on("native glibc")
def test_block_next_to_the_top_of_the_heap(target, shapes):
    """glibc's pointer to the free space after it lands in its last word."""
    assert target.trace([shapes, "exit", "block"]).capture.process()["leaked_bytes"] == 40


@pytest.mark.on("native glibc", "board")
def test_runtimes_add_no_leak(target):
    capture = target.trace_unchanged([target.compile("leaks/hello.cpp", "-pthread")]).capture
    scan = capture.process()["scan"]
    assert (scan["direct_bytes"], scan["indirect_bytes"]) == (40, 0)
    assert capture.under("forget()", "leaked") == 40


@pytest.mark.on("qemu i686 glibc")
def test_32_bit_program_under_a_64_bit_collector(target, desktop):
    """It runs on this machine's own kernel, not under the emulator."""
    narrow = target.toolchain
    libraries = f"{narrow.root}/lib/i386-linux-gnu"
    flags = ("-pthread", f"-Wl,-rpath,{libraries},-dynamic-linker,{libraries}/ld-linux.so.2")
    program = narrow.compile(PROGRAMS / "leaks/shapes.c", flags, "narrow-shapes")
    env = {"LD_PRELOAD": narrow.products / "libmemtrace.so",
           "MEMTRACE_COLLECTOR": desktop.memtraced}
    capture = expect_leaks(target, lambda: scan_shapes(desktop, desktop, program, env=env), ALL)
    assert capture.process()["arch"] == "i686"


@has_ptrace
@pytest.mark.parametrize("calls", ["readv", "seize,regset"])
def test_older_kernel(target, desktop, shapes, calls):
    prefix = refusing(target, calls)
    expect_leaks(target, lambda: scan_shapes(target, desktop, shapes, collector_prefix=prefix), ALL)


@has_ptrace
def test_without_ptrace_only_the_exit_scan_runs(target, desktop, shapes):
    def scan_and_exit():
        running = Running(target, desktop, [shapes, "wait", *WITHOUT_STOPPING],
                          collector_prefix=refusing(target, "ptrace,readv"))
        process = running.scan().process()
        assert process["leaked_bytes"] is None
        assert "ptrace was refused" in process["scan_refusal"]
        running.job.stop().check()
        return running.record()

    expect_leaks(target, scan_and_exit, WITHOUT_STOPPING)


@pytest.mark.on("qemu armhf")
def test_emulator_is_named_in_the_refusal(target, desktop, shapes):
    process = Running(target, desktop, [shapes, "wait", "block"]).scan().process()
    assert process["leaked_bytes"] is None
    assert "emulator" in process["scan_refusal"]
    assert process["heap_map"] is not None


@has_ptrace
@pytest.mark.parametrize("mode, scans", [
    pytest.param("resize", 12, marks=pytest.mark.costly_on("board")), ("headless", 1),
    pytest.param("coroutine", 1, marks=pytest.mark.on("glibc"))])
def test_no_false_leak(target, desktop, busy, mode, scans):
    running = Running(target, desktop, [busy, mode])
    for _ in range(scans if target.kind == "native" else 1 + scans // 4):
        assert running.scan().process()["leaked_bytes"] == 0


@pytest.mark.on("native", "board mipsel")
def test_timer_scans_lose_no_signal(target, desktop, busy):
    running = Running(target, desktop, [busy, "signals"], {"MEMTRACE_SCAN": "10ms"})
    scans = set()

    def seen_three():
        scan = running.record().process()["scan"]
        scans.add(scan and (scan["cause"], scan["seconds"]))
        return len(scans - {None}) >= 3

    wait_until(seen_three, "three scans")
    assert {cause for cause, _ in scans - {None}} == {"timer"}
    assert running.job.stop().check().stdout == "ready\nall came\n"


@pytest.mark.on("native")
def test_stopped_program_stays_stopped(target, desktop, shapes):
    running = Running(target, desktop, [shapes, "wait", "block"])
    status = f"/proc/{running.job.pid}/status"
    running.job.kill(signal.SIGSTOP)
    wait_until(lambda: b"T (stopped)" in target.read(status), "it to stop")
    assert running.scan().process()["leaked_bytes"] == 40
    wait_until(lambda: b"T (stopped)" in target.read(status), "it to be stopped again")
    running.job.kill(signal.SIGCONT)
    running.job.stop().check()


@pytest.mark.on("native glibc")
def test_scan_past_the_pause_budget_is_abandoned(target, desktop, busy):
    running = Running(target, desktop, [busy, "million"], {"MEMTRACE_PAUSE": "1ms"})
    process = running.scan().process()
    assert process["leaked_bytes"] is None
    assert "more than 1 ms" in process["scan_refusal"]
    running.job.stop().check()


@pytest.mark.on("native glibc")
@pytest.mark.parametrize("refused", ["", "seize,regset"])
@pytest.mark.waits
def test_pause_ends_though_a_thread_is_stuck_and_the_collector_stopped(target, desktop, refused):
    running = Running(target, desktop, [target.compile("leaks/stacks.c", "-pthread"), "stuck"],
                      {"MEMTRACE_PAUSE": "2s"}, refusing(target, refused) if refused else ())

    def status(pid):
        return target.read(f"/proc/{pid}/status").decode()

    target.start([target.memtraced, "scan"], running.settings)
    wait_until(lambda: "tracing stop" in status(running.job.pid), "the pause")
    keeper = re.search(r"TracerPid:\s*(\d+)", status(running.job.pid))[1]
    collector = int(re.search(r"PPid:\s*(\d+)", status(keeper))[1])
    os.killpg(os.getpgid(collector), signal.SIGSTOP)
    wait_until(lambda: "tracing stop" not in status(running.job.pid), "the end of the pause")


@pytest.mark.on("native glibc")
@pytest.mark.waits
def test_collector_is_found_during_a_long_scan(target, desktop):
    running = Running(target, desktop, [target.compile("leaks/stacks.c", "-pthread"), "stuck"],
                      {"MEMTRACE_PAUSE": "5s"})
    scan = target.start([target.memtraced, "scan"], running.settings)
    wait_until(lambda: b"tracing stop" in target.read(f"/proc/{running.job.pid}/status"), "a pause")
    assert f"process {running.job.pid} (" in running.control("status")
    assert "marked" in running.control("mark")
    assert re.fullmatch(r"collector: pid .* KiB\n  process .* abandoned: .*\n", scan.wait().stdout)

    target.kill(target.collector_pid(running.settings), signal.SIGSTOP)
    done = target.run([target.memtraced, "status"], running.settings)
    assert "is it stopped?" in done.stderr and "is running" not in done.stdout and done.status == 1


@pytest.mark.on("native glibc")
def test_endless_children_leave_time_for_requests(target, desktop):
    running = Running(target, desktop, [target.compile("leaks/brood.c")])
    assert "marked" in running.control("mark")


@pytest.mark.on("native")
def test_scan_can_be_turned_off(target, shapes):
    capture = target.trace([shapes, "exit", "block"], {"MEMTRACE_SCAN": "off"}).capture
    assert capture.process()["leaked_bytes"] is None


@pytest.mark.on("native", "qemu mips")
@pytest.mark.parametrize("allowed", [False, True])
def test_previews_are_opt_in(target, shapes, allowed):
    capture = target.trace([shapes, "exit", "block"], {"MEMTRACE_PREVIEW": int(allowed)}).capture
    text = b"forty <b>\033[31m"
    assert (text.hex() in str(capture.process()["leaks"])) == allowed
    assert "\033" not in capture.view("report")


@pytest.mark.on("native glibc", "board")
def test_rss_is_split_by_use(target, desktop, busy):
    running = Running(target, desktop, [busy, "holes"])
    rss = running.scan().process()["rss"]
    assert rss["blocks_bytes"] == rss["heap_bytes"] == 512 * 1000
    assert 7 * MIB < rss["overhead_bytes"] + rss["free_bytes"] < 8 * MIB
    assert rss["free_bytes"] > 5 * MIB
    assert rss["mappings_bytes"] == 3 * MIB
    assert MIB <= rss["stacks_bytes"] < 1.2 * MIB
    # How much of the ring is in use depends on how far the collector has lagged.
    assert rss["profiler_bytes"] > 128 << 10 and rss["other_bytes"] < 256 << 10
    status = target.run(["cat", f"/proc/{running.job.pid}/smaps_rollup"]).stdout
    kernel_bytes = int(re.search(r"Rss: +(\d+)", status)[1]) * 1024
    assert rss["rss_bytes"] == pytest.approx(kernel_bytes, rel=0.02)


@pytest.mark.on("native")
def test_scan_and_mark_on_the_device(target, desktop, shapes):
    running = Running(target, desktop, [shapes, "wait", "list"])
    assert "4800 bytes in 100 blocks are unreachable" in running.control("scan")
    running.control("mark", "after start")
    capture = running.record()
    assert capture.process()["leaked_bytes"] == 4800
    assert "after start" in capture.view("report", "--json")


@pytest.mark.on("native", "board")
@pytest.mark.parametrize("flags", [(), ("-no-pie", "-fno-pie")], ids=["pie", "fixed"])
def test_marks_from_the_header_divide_generations(target, flags):
    done = target.trace_unchanged([target.compile("leaks/marked.c", *flags)]).check()
    labels = [mark["label"] for mark in done.capture.report["marks"]]
    assert labels == ["a label that is longer than one message", ""]
    generations = done.capture.process()["generations"]
    assert [generation["live_bytes"] for generation in generations] == [100, 3000, 50000]


@pytest.mark.on("native glibc")
def test_shell_that_ends_with_underscore_exit_is_scanned(target):
    assert target.trace(["dash", "-c", ":"]).capture.process()["scan"]["cause"] == "exit"


@pytest.mark.on("native")
def test_no_scan_where_no_system_call_is_allowed(target, desktop, shapes):
    running = Running(target, desktop, [shapes, "wait", "block"], {"MEMTRACE_SYSCALLS": "none"})
    assert "MEMTRACE_SYSCALLS=none" in running.scan().process()["scan_refusal"]
