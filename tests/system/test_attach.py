"""A process that is already running is traced as if it had been preloaded, and can be let go."""

import itertools
import random
import re
import signal
import time

import pytest

from attaching import PATIENT, Veteran, attach, detach, expect_fine, start_restless
from harness import wait_until
from hazards import need_root

pytestmark = pytest.mark.on("native", "board")
PEERS_BYTES = 1000 * 56


@pytest.mark.unshared
def test_threads_forks_and_later_libraries_are_traced(target):
    veteran = Veteran(target, "+add +start-worker add +worker +threads +child +plugin +libc +lose")
    assert f"attached to veteran (pid {veteran.pid})" in veteran.attach().check().stdout
    veteran.step()
    veteran.finish()
    capture = target.capture("out")
    assert (capture.report["complete"], capture.report["lost_events"]) == (True, 0)
    # glibc gives each thread a cache, past any hook.
    counts = capture.folded("allocations")
    stackless = {stack: count for stack, count in counts.items() if "[" in stack}
    assert sum(stackless.values()) <= 2 and all("past the hooks" in stack for stack in stackless)
    parent = capture.process(pid=veteran.pid)
    assert (parent["end"], capture.process(origin="fork")["end"]) == ("exit", "exit")
    assert parent["end_code"] == (7 if target.libc == "glibc" else None)
    sizes = {"main;add_peers": PEERS_BYTES, "in_old_thread": 1001, "in_new_thread": 3 * 1002,
             "plugin_allocate": 1004, "use_libc": 1005, "main;lose_blocks": 2000}
    only = ["--pid", veteran.pid]
    assert {name: capture.under(name, "live", *only) for name in sizes} == sizes
    assert capture.under("in_child", "live") == 1003
    assert target.libc != "glibc" or capture.under("use_plugin;dlopen", "live") > 0
    # Chance can hide a block on a 32-bit board.
    leaked = sum(capture.folded("leaked", *only).values())
    assert 1600 <= leaked == capture.under("lose_blocks", "leaked", *only)


@pytest.mark.parametrize("flags", [["-no-pie", "-fno-pie", "-Wl,-z,lazy"], ["-fno-plt"]],
                         ids=["lazy", "no-plt"])
def test_every_kind_of_slot_is_redirected(target, flags):
    veteran = Veteran(target, "+add +drop add +lose +drop", *flags)
    veteran.attach().check()
    veteran.step()
    capture = veteran.detach()
    assert capture.under("add_peers", "allocated") == PEERS_BYTES
    assert (capture.under("add_peers", "live"), capture.under("lose_blocks", "live")) == (0, 2000)
    veteran.finish()


def test_old_blocks_are_an_opening_balance(target):
    veteran = Veteran(target, "+add +save drop +add +add +drop-by-saved +add")
    veteran.attach().check()
    veteran.step()
    capture = veteran.detach()
    capture.check_whole()
    assert capture.under("add_peers", "allocated") == 3 * PEERS_BYTES
    assert capture.under("add_peers", "live") == PEERS_BYTES
    assert capture.process()["live_bytes"] < 1.5 * PEERS_BYTES and not capture.folded("leaked")
    veteran.finish()


@pytest.mark.unshared
def test_detaching_restores_every_word_and_attaching_works_again(target):
    veteran = Veteran(target, "+state add add +state add +state add +state", "-Wl,-z,now")
    veteran.attach("first").check()
    veteran.step()
    first = veteran.detach("first")
    veteran.step()
    maps = target.read(f"/proc/{veteran.pid}/maps").decode()
    veteran.attach("second").check()
    veteran.step()
    second = veteran.detach("second")
    veteran.step()
    before, detached, attached, after = veteran.finish()
    assert before == detached == after != attached and "memtrace-ring" not in maps
    for capture in first, second:
        capture.check_whole()
        assert capture.process()["end"] == "detached"
        assert capture.under("main;add_peers", "allocated") == PEERS_BYTES


def test_attaching_again_takes_no_more_address_space(target):
    veteran = Veteran(target, "+add" + " drop +add" * 5)
    sizes = []
    for _ in range(5):
        veteran.attach().check()
        veteran.step()
        veteran.detach()
        sizes.append(re.search(b"VmSize:.*", target.read(f"/proc/{veteran.pid}/status"))[0])
    assert sizes[2] == sizes[4]
    veteran.finish()


def test_children_are_detached_too_and_can_be_attached_by_themselves(target):
    veteran = Veteran(target, "+state become-child +add state add", "-Wl,-z,now")
    veteran.attach().check()
    veteran.step()
    child = int(re.search(r"child (\d+)", veteran.job.stdout)[1])
    assert [process["end"] for process in veteran.detach().processes] == ["detached"] * 2
    veteran.pid = child
    veteran.step()
    veteran.attach("child", {"MEMTRACE_DEPTH": "100"}).check()
    veteran.step()
    assert veteran.detach("child").under("main;add_peers", "allocated") == PEERS_BYTES
    before, after = veteran.finish()
    assert before == after


@pytest.mark.on("native")
def test_child_of_forkpty_inherits_what_was_traced(target):
    veteran = Veteran(target, "add +child-on-terminal")
    veteran.attach().check()
    veteran.step()
    capture = veteran.detach()
    only = ["--pid", capture.process(origin="fork")["pid"]]
    assert capture.under("in_child", "live", *only) == 1003
    assert capture.under("add_peers", "live", *only) == PEERS_BYTES
    veteran.finish()


@pytest.mark.on("native")
def test_grandchild_is_detached_though_its_parent_has_ended(target):
    veteran = Veteran(target, "grandchild")
    veteran.attach().check()
    veteran.step()
    veteran.job.expect("grandchild")
    ends = [process["end"] for process in veteran.detach().processes]
    assert ends == ["detached", "exit", "detached"]


@pytest.mark.on("native")
def test_children_are_detached_without_a_collector(target):
    veteran = Veteran(target, "become-child +add")
    veteran.attach().check()
    veteran.step()
    target.kill(target.collector_pid({"MEMTRACE_OUTPUT": "out"}))
    wait_until(lambda: not target.machine.is_locked(target.folder / "out"), "it to die")
    assert detach(target, veteran.pid).check().stdout.count("detached from") == 2


@pytest.mark.on("native glibc")
@pytest.mark.not_on("foreign")
def test_program_that_was_linked_with_an_older_glibc_is_hooked(target):
    veteran = Veteran(target, "start-worker", '-DOLD_VERSION="GLIBC_2.2.5"', "-Wl,-z,lazy")
    veteran.attach().check()
    veteran.step()
    assert veteran.detach().under("start_worker", "threads") == 1


@pytest.mark.parametrize("steps", ["+confine", "+leave-network", "+no-reboot"])
def test_sandboxed_daemon_is_traced(target, steps):
    need_root(target)
    veteran = Veteran(target, f"{steps} add")
    veteran.attach().check()
    veteran.step()
    assert veteran.detach().under("main;add_peers", "live") == PEERS_BYTES
    veteran.finish()


def test_daemon_outlives_its_collector_and_is_attached_again(target):
    veteran = Veteran(target, "+state add add add state", "-Wl,-z,now")
    for output in "first", "second":
        named = {"MEMTRACE_OUTPUT": output}
        veteran.attach(output).check()
        veteran.step()
        if output == "second":
            target.run([target.memtraced, "dump", "-o", "dump"], named).check()
        target.kill(target.collector_pid(named))
        wait_until(lambda: not target.machine.is_locked(target.folder / output), "it to die")
    assert target.capture("dump").under("main;add_peers", "live") == PEERS_BYTES
    veteran.step()
    detach(target, veteran.pid).check()
    veteran.step()
    before, after = veteran.finish()
    assert before == after


@pytest.mark.unshared
def test_sleep_goes_on_where_it_was(target):
    veteran = Veteran(target, "nap")
    target.kill(veteran.pid, signal.SIGUSR1)
    veteran.job.expect("restart_syscall is")

    def call():
        return target.read(f"/proc/{veteran.pid}/syscall").decode().split()[0]

    wait_until(lambda: "\tS" in target.read(f"/proc/{veteran.pid}/status").decode(), "its sleep")
    veteran.attach(env={"MEMTRACE_SCAN": "off"}).check()
    number = re.search(r"restart_syscall is (\d+)", veteran.job.stdout)[1]
    wait_until(lambda: call() == number, "it to resume its sleep")
    target.kill(veteran.pid, signal.SIGUSR1)
    assert veteran.job.wait().status == 7


@pytest.mark.parametrize("mode", ["compute", "wait", "crowd"])
@pytest.mark.costly_on("board")
@pytest.mark.waits
def test_busy_program_notices_nothing(target, mode):
    job = start_restless(target, mode)
    listen = {"MEMTRACE_LISTEN": target.listen_address()[0], **PATIENT}
    chance = random.Random(1)
    for _ in range(12 if target.kind == "native" else 3):
        for command in "attach", "detach":
            time.sleep(chance.random() / 50)
            done = target.run([target.memtraced, command, job.pid], listen)
            assert done.status == 0, (done, job.stdout)
    expect_fine(job)


@pytest.mark.parametrize("mode", ["compute", "sleep"])
@pytest.mark.not_on("musl", "foreign")
@pytest.mark.costly_on("board")
@pytest.mark.waits
def test_program_finds_its_way_back_if_the_keeper_dies(target, mode):
    job = start_restless(target, mode)
    env = {"LD_PRELOAD": target.library("attach/mortal.c", "-ldl"), **PATIENT,
           "COUNTDOWN": target.folder / "countdown", "MEMTRACE_LISTEN": target.listen_address()[0],
           "MEMTRACE_SCAN": "off", "ASAN_OPTIONS": "verify_asan_link_order=0"}
    for request in itertools.count(1, 1 if target.kind == "native" else 7):
        target.write("countdown", str(request))
        done = target.run([target.memtraced, "attach", job.pid], env)
        assert job.running, (request, job.wait())
        if target.read("countdown"):
            break
        detach(target, job.pid)
    assert request > 30 and done.check()
    expect_fine(job)


def expect_refusal(target, veteran, reason, refused=None):
    def maps():
        return target.read(f"/proc/{veteran.pid}/maps")

    before = maps()
    done = refused or veteran.attach()
    assert done.status == 2 and f"(pid {veteran.pid}): " in done.stderr and reason in done.stderr
    assert maps() == before
    veteran.finish()


@pytest.mark.parametrize("steps, reason", [("+no-tgkill", "could kill it for calling tgkill"),
                                           ("+no-restart", "for calling restart_syscall"),
                                           ("+fail-restart", "forbids calling restart_syscall")])
def test_filter_that_would_kill_is_refused(target, steps, reason):
    need_root(target)
    expect_refusal(target, Veteran(target, steps), reason)


@pytest.mark.unshared
def test_inspecting_spares_a_daemon_whose_filter_forbids_resuming(target):
    veteran = Veteran(target, "+add +no-restart")
    target.run([target.memtraced, "inspect", veteran.pid], PATIENT).check()
    veteran.finish()


@pytest.mark.on("board")
@pytest.mark.parametrize("steps, reason", [("", "it belongs to user 0"),
                                           ("+change-user", "ptrace_scope is 1")])
def test_lack_of_permission_is_refused(target, steps, reason):
    veteran = Veteran(target, steps)
    scope = "/proc/sys/kernel/yama/ptrace_scope"
    usual = target.read(scope)
    target.write(scope, "1")
    nobody = target.compile("attach/as-nobody.c")
    done = target.run([nobody, target.memtraced, "attach", veteran.pid])
    target.write(scope, usual)
    expect_refusal(target, veteran, reason, done)


@pytest.mark.on("native")
@pytest.mark.not_on("foreign")
def test_static_program_is_refused(target):
    expect_refusal(target, Veteran(target, "", "-static", "-w"), "linked statically")


@pytest.mark.on("native")
def test_debugger_is_refused(target):
    veteran = Veteran(target, "")
    tracer = target.start(["/usr/bin/strace", "-o", "/dev/null", "-p", veteran.pid])
    tracer.expect("attached")
    done = veteran.attach()
    tracer.stop()
    expect_refusal(target, veteran, f"debugger is attached to it: strace (pid {tracer.pid})", done)


@pytest.mark.on("native")
def test_stopped_process_is_refused(target):
    veteran = Veteran(target, "")
    target.kill(veteran.pid, signal.SIGSTOP)
    wait_until(lambda: b"\tT" in target.read(f"/proc/{veteran.pid}/status"), "its stop")
    done = veteran.attach()
    target.kill(veteran.pid, signal.SIGCONT)
    expect_refusal(target, veteran, "SIGCONT", done)


def test_daemon_without_descriptors_is_told_so_and_runs_on(target):
    veteran = Veteran(target, "+no-descriptors +state add +state", "-Wl,-z,now")
    done = veteran.attach()
    assert done.status == 2 and "three free file descriptors" in done.stderr
    veteran.step()
    before, after = veteran.finish()
    assert before == after


@pytest.mark.on("native")
def test_wrong_requests_name_their_cause(target):
    veteran = Veteran(target, "")
    assert "it is not attached" in detach(target, veteran.pid).stderr
    assert "no running process is named no-such" in attach(target, "no-such", "o").stderr
    assert "needs LD_PRELOAD" in veteran.attach(env={"MEMTRACE_SYSCALLS": "none"}).stderr
    veteran.attach().check()
    assert "is traced already" in veteran.attach().check().stdout
    assert "traces it already" in veteran.attach("other").stderr
    veteran.finish()

    program = target.compile("attach/restless.c", "-pthread", "-ldl", "-lrt")
    preloaded = target.start_traced([program, "sleep"])
    preloaded.expect("ready")
    assert "started with the shim" in detach(target, preloaded.pid).stderr
    expect_fine(preloaded)
