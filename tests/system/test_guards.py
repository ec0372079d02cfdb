"""The collector against bad peers, other users and a program that overwrites its ring."""

import os
import random
import re
import shutil
import signal
import stat
import sys
import time

import pytest

import noise
import wire
from harness import wait_until

pytestmark = pytest.mark.on("native glibc")

KEY = "the-right-key"
OTHER_USER = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="it changes users")


class Service:
    def __init__(self, target, *options):
        self.target = target
        listen, self.address = target.listen_address()
        self.env = {"MEMTRACE_LISTEN": listen, "MEMTRACE_KEY": KEY}
        self.job = target.start([target.memtraced, *options], self.env)
        self.job.expect("listening")

    def capture(self):
        stream = wire.read_to_end(wire.view(self.address, KEY, wire.FINISH))
        return self.target.open(self.target.write(f"{time.monotonic_ns()}.memtrace", stream))

    def open_descriptors(self):
        return len(self.target.run(["ls", f"/proc/{self.job.pid}/fd"]).stdout.split())


@pytest.fixture
def public(target):
    """Copies of the programs where other users can run them."""
    for path in (target.shim, target.memtraced, target.compile("known.c")):
        shutil.copy(path, target.folder)
    return target.folder


def run_as(user, target, public, env):
    preload = f"LD_PRELOAD={public / 'libmemtrace.so'}"
    return target.run([*user, "env", preload, public / "known"], env)


@pytest.mark.parametrize("greeting, answer", [
    *((wire.offer(key), noise.WRONG_KEY) for key in ("wrong", KEY[:-1], KEY + "x", "", "none")),
    (wire.HEADER + wire.FINISH, noise.OTHER_VERSION), (noise.ANSWER + bytes(48), b""),
    (b"GET / HTTP/1.1\r\n\r\n", b""), (random.Random(1).randbytes(5000), b""),
], ids=["wrong", "prefix", "longer", "empty", "none", "clear", "answer", "http", "noise"])
def test_only_a_refusal_is_sent_without_the_key(target, greeting, answer):
    service = Service(target)
    assert wire.read_to_end(wire.connect(service.address, greeting)) == answer
    assert service.capture().report["complete"]


@pytest.mark.parametrize("text", [
    wire.HEADER + wire.FINISH, wire.HEADER + b"\x01\x00" + wire.varint(1 << 40) * 2,
    wire.hello() + bytes(2000)], ids=["no-hello", "vast-chunk", "long-frame"])
def test_a_bad_first_frame_ends_the_connection(target, text):
    handshake = noise.Handshake(KEY, is_viewer=True)
    viewer = handshake.finish(wire.connect(Service(target).address, handshake.offer()))
    viewer.sendall(text)
    assert wire.read_to_end(viewer) == b""


@pytest.mark.parametrize("key, answer", [("guess", noise.WRONG_KEY), (KEY, noise.ANSWER)],
                         ids=["guesses", "replays"])
def test_parallel_offers_are_slowed(target, key, answer):
    service = Service(target)
    offer = wire.offer(key)
    start = time.monotonic()
    connections = [wire.connect(service.address, offer) for _ in range(4)]
    assert [noise.read(each, len(answer)) for each in connections] == [answer] * 4
    assert time.monotonic() - start >= 0.125 + 0.25 + 0.5 - 0.01


@pytest.mark.waits
def test_silent_connections_are_capped_and_dropped(target):
    service = Service(target)
    before = service.open_descriptors()
    silent = [wire.connect(service.address) for _ in range(100)]
    silent.append(wire.connect(service.address, wire.offer(KEY)))
    assert noise.read(silent[-1], noise.OPENING_BYTES).startswith(noise.ANSWER)
    assert service.capture().report["complete"]
    assert service.open_descriptors() <= before + 16
    assert [wire.read_to_end(connection) for connection in silent] == [b""] * 101


def test_ninth_viewer_is_turned_away(target):
    service = Service(target)
    viewers = [wire.view(service.address, KEY) for _ in range(8)]
    assert all(viewer.recv(1) for viewer in viewers)
    assert wire.read_to_end(wire.connect(service.address, wire.offer(KEY))) == noise.IS_FULL
    service.job.expect("turned away")


def test_viewer_that_does_not_read_gets_exact_totals_later(target):
    service = Service(target)
    program = target.start_traced([target.compile("churn.c")], service.env)
    program.expect("ready")
    viewer = wire.view(service.address, KEY, buffer_bytes=4096)
    start = viewer.recv(1)
    program.kill(signal.SIGUSR1)
    program.expect("done")
    viewer.sendall(wire.FINISH)
    stream = start + wire.read_to_end(viewer)

    assert len(stream) < 3 << 20, "six million events cannot be in it"
    capture = target.open(target.write("slow.memtrace", stream))
    process = capture.process()
    assert (capture.report["complete"], process["lost_events"]) == (True, 0)
    assert process["allocations"] == 3_000_000
    assert process["live_bytes"] == int(program.stdout.split()[1])
    assert sum(capture.folded("peak").values()) == process["peak_bytes"]
    assert process["peak_bytes"] == service.capture().process()["peak_bytes"]


def test_exited_processes_are_summed_and_a_death_is_kept(target):
    service = Service(target)
    victim = target.start_traced([target.compile("waiter.c")], service.env)
    victim.expect("ready")
    victim.kill()
    known = target.compile("known.c")
    script = f"for i in $(seq 100); do LD_PRELOAD={target.shim} {known}; done"
    target.run(["sh", "-c", script], service.env)
    wait_until(lambda: len(service.capture().processes) == 1 + 32 + 1, "the folding")
    capture = service.capture()
    assert capture.process(name="waiter")["end"] in ("signal", "vanished")
    assert capture.process(folded_processes=68)["allocations"] == 68 * 1115
    assert capture.under("main;spike", "allocated") == 100 * 2_000_000


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_overwritten_ring_harms_neither_side(target, seed):
    service = Service(target)
    done = target.trace([target.compile("scribbler.c"), seed], service.env)
    assert (done.status, done.stdout) == (0, "done\n")
    target.trace([target.compile("known.c")], service.env)
    capture = service.capture()
    assert capture.report["complete"]
    assert capture.process(name="scribbler")["lost_events"] > 0
    assert capture.process(name="known")["allocations"] == 1115
    status = target.run([target.memtraced, "status"], service.env).stdout
    assert int(re.search(r"using (\d+)", status)[1]) < 16 << 10


def test_next_run_gets_a_new_file(target):
    env = {"MEMTRACE_OUTPUT": target.folder / "again.memtrace"}
    for _ in range(3):
        assert target.trace([target.compile("known.c")], env).messages == []
        capture = target.capture("again.memtrace", wait=False)
        assert capture.report["complete"] and capture.process()["allocations"] == 1115


def test_file_in_use_is_refused_and_left_alone(target):
    output = target.folder / "busy.memtrace"
    first = target.start([target.memtraced, "run", "-o", output, "--", target.compile("waiter.c")])
    first.expect("ready")
    second = target.trace([target.compile("known.c")], {"MEMTRACE_OUTPUT": output})
    assert second.status == 5 and "another run is recording to it" in second.stderr
    first.stop().check()
    assert target.capture(output).process()["name"] == "waiter"


def test_capture_and_key_are_private(target):
    output = target.write("old.memtrace", "")
    output.chmod(0o644)
    listen, _ = target.listen_address()
    env = {"MEMTRACE_OUTPUT": output, "MEMTRACE_LISTEN": listen}
    target.trace([target.compile("known.c")], env)
    for path in (output, target.state / "key"):
        assert stat.S_IMODE(path.stat().st_mode) == 0o600


@needs_root
@pytest.mark.parametrize("options, served", [
    ([], False), (["--allow-user", "65533"], False), (["--allow-user", "nobody"], True),
    (["--allow-user", "all"], True)])
def test_other_user_is_served_only_if_allowed(target, public, options, served):
    service = Service(target, *options)
    assert run_as(OTHER_USER, target, public, service.env).status == 5
    assert len(service.capture().processes) == served


@needs_root
def test_a_file_that_another_user_planted_is_refused(target):
    target.folder.chmod(0o1777)
    planted = target.write("planted", "theirs")
    os.chown(planted, 65534, 65534)
    done = target.run([target.memtraced, "run", "-o", planted, "--", "true"])
    assert done.status == 2 and planted.read_text() == "theirs" and "planted" in done.stderr


@pytest.mark.parametrize("mode, is_served", [(0o755, True), (0o700, False)])
def test_a_shared_collector_serves_no_program_from_a_private_folder(target, mode, is_served):
    service = Service(target, "--allow-user", "all")
    (target.folder / "own").mkdir(mode)
    program = shutil.copy(target.compile("known.c"), target.folder / "own")
    target.run(["env", f"LD_PRELOAD={target.shim}", program], service.env)
    answer = wire.read_to_end(wire.view(
        service.address, KEY, wire.ask_for_module(program) + wire.FINISH))
    has_file = len(answer) > len(wire.read_to_end(wire.view(
        service.address, KEY, wire.FINISH))) + 2000
    assert (has_file, b"Permission denied" in answer) == (is_served, not is_served)


@needs_root
def test_other_user_cannot_read(target, public):
    service = Service(target)
    assert "no collector" in target.run([*OTHER_USER, public / "memtraced", "status"]).stdout
    name = f"\0memtrace/0/port/{service.address.split(':')[1]}"
    script = (f"import socket\ns = socket.socket(socket.AF_UNIX)\ns.connect({name!r})\n"
              f"try:\n s.send({wire.hello()!r}); print(len(s.recv(99)))\n"
              "except OSError:\n print(0)")
    assert target.run([sys.executable, "-c", script]).check().stdout != "0\n"
    assert target.run([*OTHER_USER, sys.executable, "-c", script]).check().stdout == "0\n"


@needs_root
def test_other_user_cannot_pose_as_the_collector(target, public):
    output = public / "mine.memtrace"
    collector = target.start([target.memtraced, "-o", output])
    wait_until(output.exists, "the collector")
    own = target.run(["ls", "-l", f"/proc/{collector.pid}/fd"]).stdout
    names = [line.split()[-1][1:] for line in target.read("/proc/net/unix").decode().splitlines()
             if "@memtrace/0/session/" in line and f"[{line.split()[6]}]" in own]
    collector.stop().check()

    script = ("import select, socket\nheld = []\n"
              f"for name in {names!r}:\n"
              " s = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)\n"
              " s.bind('\\0' + name); s.listen(); held.append(s)\n"
              "print('posing', flush=True)\n"
              "print(len(select.select(held, [], [])[0][0].accept()[0].recv(9999)))")
    impostor = target.start([*OTHER_USER, sys.executable, "-c", script])
    impostor.expect("posing")
    done = target.trace([target.compile("known.c")], {"MEMTRACE_OUTPUT": output})
    assert done.capture.process()["allocations"] == 1115
    assert impostor.wait().check().stdout == "posing\n0\n"
