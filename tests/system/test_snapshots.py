"""Snapshots: when they are written, which are kept, and how they leave a device."""

import re
import signal

import pytest

from harness import MEMVIEW, wait_until

pytestmark = pytest.mark.on("native glibc", "board")
native = pytest.mark.on("native")


class Device:
    """A collector with no network, as a service."""

    def __init__(self, target, **settings):
        self.target = target
        # The address only tells this collector from those of other tests.
        self.env = {"MEMTRACE_LISTEN": target.listen_address()[0],
                    **{f"MEMTRACE_{name}": value for name, value in settings.items()}}
        self.job = target.start([target.memtraced], self.env)
        self.job.expect("listening")

    def start(self, source="waiter.c", *arguments):
        job = self.target.start_traced([self.target.compile(source), *arguments], self.env)
        job.expect("ready")
        return job

    def ask(self, *words):
        return self.target.run([self.target.memtraced, *words], self.env)

    def names(self, pattern=""):
        listed = self.target.run(["ls", self.target.state]).stdout.split()
        return [name for name in listed if name.endswith(".memtrace") and re.search(pattern, name)]

    def await_snapshot(self, pattern):
        name = wait_until(lambda: self.names(pattern), f"a snapshot like {pattern}")[-1]
        return self.target.capture(self.target.state / name, wait=False)


@native
def test_a_death_is_saved_with_totals_and_the_device(target):
    device = Device(target)
    device.start().kill(signal.SIGKILL)
    snapshot = device.await_snapshot(r"^0001-0001-early-death-waiter\.")
    assert snapshot.report["complete"] and snapshot.report["snapshot"]["reason"] == "death"
    assert snapshot.under("main;at_start", "live") == 1000
    facts = target.run(["sh", "-c", 'uname -nr; . /etc/os-release; echo "$PRETTY_NAME"']).stdout
    assert facts == "{host} {kernel}\n{os}\n".format(**snapshot.report["device"])
    status = target.run([target.memtraced, "status"], {**device.env, "MEMTRACE_STATE": "other"})
    assert str(snapshot.path) in status.stdout


def fail_for_lack_of_memory(device):
    script = "import ctypes, os; ctypes.CDLL(None).malloc(-1); os._exit(3)"
    assert device.target.start_traced(["/usr/bin/python3", "-c", script], device.env).wait().status
    device.await_snapshot(r"\d-death-python3")


@native
def test_young_children_that_die_leave_the_daemon_s_death_alone(target):
    device = Device(target, SNAPSHOT_SPACE="64k")
    fail_for_lack_of_memory(device)
    for _ in range(40):
        device.start().kill()
        target.start_traced(["true"], device.env).wait()
    device.ask("dump", "-o", "last").check()
    device.job.stop().check()
    assert device.names(r"\d-death-python3")
    assert [process["end_code"] for process in target.capture("last").processes
            if process["name"] == "python3"] == [3]


@native
def test_a_burst_of_processes_is_summed_before_a_snapshot(target):
    device = Device(target)
    burst = f"for i in $(seq 200); do /bin/true; done; LD_PRELOAD= {target.memtraced} dump -o last"
    target.start_traced(["sh", "-c", burst], device.env).wait().check()
    processes = target.capture("last").processes
    assert sum(each["folded_processes"] or 1 for each in processes if each["name"] == "true") == 200
    # The latest 32, the shell, and those whose end has yet to be noticed.
    assert sum(not each["folded_processes"] for each in processes) <= 40


@pytest.mark.on("board")
def test_a_full_disk_costs_no_death_for_a_timer(target):
    state = target.folder / "small"
    target.run(["sh", "-c", f"""mkdir {state} && mount -t tmpfs -o size=256k none {state} &&
        cd {state} && for name in 1-1-death 1-2-timer 2-1-timer; do echo >$name.memtrace; done
        cat /dev/zero >logs; true"""]).check()
    device = Device(target, STATE=state, SNAPSHOT="100ms", KEY="none")
    wait_until(lambda: "1-2-timer" not in target.run(["ls", state]).stdout, "room to be made")
    device.job.expect("No space left")
    device.job.stop()
    left = target.run(["sh", "-c", f"ls {state}; umount {state}"]).check().stdout.split()
    assert {"1-1-death.memtrace", "2-1-timer.memtrace"} <= set(left)


@native
@pytest.mark.waits
def test_a_restart_keeps_the_last_run_within_the_space(target):
    for run in range(1, 5):
        device = Device(target, SNAPSHOT="100ms", SNAPSHOT_SPACE="64k", SNAPSHOT_WRITES="1G")
        before = {name: target.read(target.state / name) for name in device.names(f"^000{run - 1}")}
        device.start("mixture.c", "stacks").kill()
        device.await_snapshot(f"^000{run}-.*death")
        wait_until(lambda: device.names(f"^000{run}-000[4-9]-timer"), "more snapshots")
        device.job.stop().check()
        assert before == {name: target.read(target.state / name) for name in before}
        assert len(device.names(f"^000{run}-.*timer")) == 1
        assert sum(len(target.read(target.state / name)) for name in device.names()) <= 64 << 10
    assert device.names("^0003-.*death")


@native
def test_a_small_snapshot_keeps_the_totals_and_the_heavy_stacks(target):
    device = Device(target, SNAPSHOT_SPACE="64k")
    device.start("mixture.c", "stacks")
    device.ask("scan").check()
    target.write("small.memtrace", "").chmod(0o644)
    device.ask("dump", "-o", "small.memtrace").check()
    assert (target.folder / "small.memtrace").stat().st_mode & 0o77 == 0
    assert len(target.read("small.memtrace")) <= (64 << 10) // 5
    snapshot = target.capture("small.memtrace")
    total = 700 + 16 * 16384 + 1_000_000
    assert snapshot.process()["live_bytes"] == snapshot.process()["peak_bytes"] == total
    assert total - 300_000 < snapshot.process()["leaked_bytes"] <= total
    assert snapshot.under("main;keep_large", "live") == 1_000_000
    assert snapshot.under("branch", "live") == 16 * 16384
    assert snapshot.under("main;branch", "live") == 0 and "summed" in snapshot.view("report")


@native
@pytest.mark.waits
def test_timers_leave_some_of_the_writes_for_a_death(target):
    device = Device(target, SNAPSHOT="100ms", SNAPSHOT_WRITES="256k")
    program = target.start_traced(
        ["/usr/bin/python3", "-c", "import ctypes, os; ctypes.CDLL(None).malloc(-1); "
         "print('ready', flush=True); os.system('sleep 2'); os._exit(3)"],
        {**device.env, "MEMTRACE_CHILDREN": 0})
    assert program.wait().status == 3
    device.await_snapshot("death-python3")
    assert [name[5:9] for name in device.names()] <= ["0003"]


@native
def test_an_unwritable_folder_is_named_and_a_dump_still_works(target):
    device = Device(target, STATE=target.write("file", "") / "state", KEY="none")
    device.start().kill()
    device.job.expect("cannot save a snapshot in")
    device.ask("dump", "-o", "dump.memtrace").check()
    assert target.capture("dump.memtrace").process()["live_bytes"] == 1000


def test_a_dump_opens_from_a_console_log(target):
    device = Device(target)
    device.start()
    lines = device.ask("dump", "--base64").check().stdout.splitlines()
    assert max(map(len, lines)) <= 80
    lines[3:3] = ["[ 8712.004211] eth0: link up"]
    log = target.folder / "console.log"
    log.write_text("\r\n".join(["root@board:~# memtraced dump --base64", *lines, "root@board:~# "]))
    capture = target.open(log)
    assert capture.report["snapshot"]["reason"] == "dump"
    assert capture.under("main;at_start", "live") == 1000


@native
def test_saved_snapshots_need_no_collector(target):
    device = Device(target)
    device.start().kill()
    saved = device.await_snapshot("death").path
    device.job.stop()
    for operands in [], [saved.name], [saved]:
        device.ask("dump", *operands, "-o", "again").check()
        assert target.read("again") == saved.read_bytes()
    listed = target.run([MEMVIEW, "snapshots", "--connect-command", f"{target.memtraced} --stdio"],
                        device.env)
    assert saved.stem in listed.check().stdout


@pytest.mark.parametrize("words, cause", [
    (["dump"], "no snapshot in"), (["dump", "/etc/passwd"], "not a capture"),
    (["dump", "missing"], "No such file"), (["--stdio"], "no collector is running"),
    (["status", "--base64"], "goes with memtraced dump")])
@native
def test_nothing_to_give_gets_one_line(target, words, cause):
    done = target.run([target.memtraced, *words], {"MEMTRACE_LISTEN": target.listen_address()[0]})
    assert (done.status, done.stdout, len(done.messages)) == (2, "", 1) and cause in done.stderr
