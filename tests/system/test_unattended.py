"""A device with no terminal, no network or a slow one, and no idea yet of who leaks."""

import re
import signal

import pytest

from harness import MEMVIEW, SOURCE, wait_until

pytestmark = pytest.mark.on("native", "board")


def names(capture):
    return sorted(process["name"] for process in capture.processes)


@pytest.mark.on("native glibc")
def test_filter_by_name(target):
    known, mixture = target.compile("known.c"), target.compile("mixture.c")
    command = [target.memtraced, "run", "-o", "out", "--", "sh", "-c", f"{known}; {mixture} pause"]
    for only, traced in [("known", ["known"]), (f"nothing, mix*,{known}", ["known", "mixture"])]:
        assert target.run(command, {"MEMTRACE_ONLY": only}).check().stderr == ""
        assert names(target.capture("out")) == traced
    link = target.folder / "link"
    link.symlink_to(known)
    target.run([target.memtraced, "run", "-o", "linked", "--", link], {"MEMTRACE_ONLY": link})
    assert names(target.capture("linked")) == ["link"]
    assert "no program matched" in target.run(command, {"MEMTRACE_ONLY": "know"}).stderr


def test_children_are_left_alone_but_an_exec_is_followed(target):
    known = target.compile("known.c")
    done = target.trace_unchanged([target.compile("family.c"), known], {"MEMTRACE_CHILDREN": 0})
    assert [process["origin"] for process in done.capture.processes] == ["start"]
    assert done.capture.processes[0]["untraced_children"] == 0
    if target.kind == "native" and target.libc == "glibc":
        done = target.trace(["sh", "-c", f"{known}; exec {known}"], {"MEMTRACE_CHILDREN": 0})
        assert [process["origin"] for process in done.capture.processes] == ["start", "exec"]


@pytest.mark.on("native glibc")
def test_never_wait_makes_no_timed_wait_and_counts_the_loss(target):
    env = {"MEMTRACE_OUTPUT": target.folder / "out", "MEMTRACE_OVERFLOW": "drop"}
    churn = target.start_traced([target.compile("churn.c")], env)
    churn.expect("ready")
    collector = target.collector_pid(env)
    target.kill(collector, signal.SIGSTOP)
    watcher = target.start(["strace", "-e", "trace=futex", "-p", churn.pid])
    watcher.expect("attached")
    churn.kill(signal.SIGUSR1)
    churn.expect("done")
    calls = watcher.stop().stderr
    assert "FUTEX_WAKE" in calls and "FUTEX_WAIT" not in calls
    target.kill(collector, signal.SIGCONT)
    wait_until(lambda: re.search(r" [1-9]\d* events lost", target.run(
        [target.memtraced, "status"], env).stdout), "the collector to go on")
    process = churn.stop().capture.process()
    assert process["lost_events"] > 5_000_000 and process["scan"]["lower_bound"]


@pytest.mark.on("native glibc")
@pytest.mark.parametrize("program, has_events", [("churn.c", True), ("mixture.c", False)])
def test_output_stays_within_its_size(target, program, has_events):
    env = {"MEMTRACE_OUTPUT": target.folder / "out", "MEMTRACE_OUTPUT_SIZE": "64k"}
    if has_events:
        env["MEMTRACE_OUTPUT_SIZE"] = "1M"
    job = target.start_traced([target.compile(program), "stacks"], env)
    job.expect("ready")
    live_bytes = 700 + 16 * 16384 + 1_000_000
    if has_events:
        job.kill(signal.SIGUSR1)
        job.expect("done")
        live_bytes = int(job.stdout.split()[1])
    capture = job.stop().capture
    assert capture.report["complete"] and capture.process()["live_bytes"] == live_bytes
    limit = 1 << 20 if has_events else 64 << 10
    assert len(target.read("out")) + len(target.read("out.1")) <= limit
    if has_events:
        assert capture.process()["allocations"] == 3_000_000
        assert 0 < target.capture("out.1").process()["allocations"] < 3_000_000


@pytest.mark.on("native glibc")
@pytest.mark.waits
def test_slow_link_keeps_totals_exact(target, desktop):
    env = {"MEMTRACE_LISTEN": target.listen_address()[0]}
    churn = target.start_traced([target.compile("churn.c")], env)
    churn.expect("ready")
    path = desktop.folder / "slow.memtrace"
    # The program runs to its end while the link, at 10 kB/s, has taken a fraction of the events.
    command = f"{target.memtraced} --stdio | pv -qCL 10000 -B 512"
    viewer = desktop.start([MEMVIEW, "record", "--connect-command", command, "-o", path], env)
    wait_until(lambda: path.exists() and path.stat().st_size, "a stream")
    churn.kill(signal.SIGUSR1)
    churn.expect("done")
    viewer.kill(signal.SIGINT)
    viewer.wait().check()
    capture = target.open(path)
    assert (capture.report["complete"], capture.report["lost_events"]) == (True, 0)
    assert capture.process()["allocations"] == 3_000_000 > 5 * path.stat().st_size
    assert capture.process()["live_bytes"] == int(churn.stdout.split()[1])


@pytest.mark.on("native glibc")
def test_the_key_stays_out_of_a_journal(target):
    script = """import socket, subprocess, sys
ours, theirs = socket.socketpair()
subprocess.run(["env", "LD_PRELOAD=" + sys.argv[1], "true"], stderr=theirs)
print(ours.recv(999).decode())"""
    done = target.run(["/usr/bin/python3", "-c", script, target.shim],
                      {"MEMTRACE_LISTEN": target.listen_address()[0], "MEMTRACE_KEY": "sesame"})
    assert "status has the key" in done.stdout and "sesame" not in done.stdout


def test_selftest_says_what_works(target):
    assert target.shim.exists()
    known = target.compile("known.c")
    done = target.run([target.memtraced, "selftest", "--listen", "off", "--", known]).check()
    assert re.search(r"^ok +tracing +1115 allocations", done.stdout, re.M)
    assert re.search(r"^ok +stacks +1115 ", done.stdout, re.M)
    in_ram = re.search(r"^missing +snapshots .*in RAM", done.stdout, re.M)
    assert in_ram or target.kind != "board"
    static = target.compile("known.c", "-static", name="static")
    done = target.run([target.memtraced, "selftest", "--listen", "off", "--", static])
    assert done.status == 1 and re.search(r"^missing +tracing", done.stdout, re.M)


@pytest.mark.on("board")
def test_service_outlives_a_daemon_of_another_user_and_speaks_to_syslog(target):
    target.run(["syslogd", "-O", target.folder / "messages"]).check()
    assert target.shim.exists()
    target.write("/etc/default/memtraced",
                 f"MEMTRACED={target.memtraced} PIDFILE={target.folder}/pid"
                 f" MEMTRACE_STATE={target.state}\n")
    target.write("/etc/passwd", "root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n")
    service = ["sh", target.install(SOURCE / "data/services/memtraced.sysv")]
    target.run([*service, "start"]).check()
    daemon = ["start-stop-daemon", "-S", "-c", "nobody", "-x", "/bin/env", "--",
              f"LD_PRELOAD={target.shim}", "MEMTRACE_COLLECTOR=/bin/false",
              target.compile("waiter.c")]
    for number in signal.SIGSEGV, signal.SIGBUS:
        job = target.start(daemon, {"MEMTRACE_WIAT": 1})
        job.expect("ready")
        job.kill(number)
        job.wait()
    status = target.run([*service, "status"]).check().stdout
    key = re.search(r"listening on 192\.168\.1\.1:7734, key (\S+)", status)[1]
    target.run([*service, "stop"]).check()

    target.run([target.memtraced, "dump", "-o", "last"]).check()
    ends = [(process["end"], process["end_code"]) for process in target.capture("last").processes]
    assert ends == [("signal", signal.SIGSEGV), ("signal", signal.SIGBUS)]
    target.run(daemon[5:6] + daemon[7:-1] + [target.compile("known.c")])
    wait_until(lambda: b"running untraced" in target.read("messages"), "the shim's line")
    log = target.read("messages").decode()
    assert "MEMTRACE_WIAT=1 is ignored" in log and "listening on" in log and key not in log


@pytest.mark.on("board")
def test_collector_keeps_to_its_bytes_for_each_block_and_node(target):
    env = {"MEMTRACE_LISTEN": target.listen_address()[0]}
    job = target.start_traced([target.compile("mixture.c"), "both"], env)
    job.expect("ready", timeout=300)
    live = f"{700 + 16 * 16384 + 1_000_000 + 400_000 * 24} bytes live"
    wait_until(lambda: live in target.run([target.memtraced, "status"], env).stdout, "the blocks")
    status = target.read(f"/proc/{target.collector_pid(env)}/status").decode()
    kib = {name: int(value) for name, value in re.findall(r"(\w+):\s+(\d+) kB", status)}
    # The peak, less its ring and the libc that it shares, plus its own code.
    used = (kib["VmHWM"] - kib["RssShmem"] - kib["RssFile"] + kib["VmExe"]) << 10
    print(f"used {used}")
    assert used <= (2 << 20) + 32 * (400_000 + 16384) + 64 * 32768
