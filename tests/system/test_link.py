"""What someone on the network can see of a link, and do to it."""

import contextlib
import select
import socket
import threading
import time
from pathlib import Path

import pytest

import noise
import wire
from harness import MEMVIEW, wait_until
from harness.paths import SOURCE

pytestmark = pytest.mark.on("native glibc")

KEY = "the-right-key"
FROM_VIEWER, FROM_COLLECTOR = 0, 1


class Tap:
    """Passes one connection on and keeps its bytes. It flips a bit at `flip`, a direction and an
    offset."""

    def __init__(self, address, flip=None):
        self.seen = bytearray(), bytearray()
        listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{listener.getsockname()[1]}"
        threading.Thread(target=self._relay, args=[listener, address, flip], daemon=True).start()

    def _relay(self, listener, address, flip):
        with listener:
            near = listener.accept()[0]
        with near, wire.connect(address) as far, contextlib.suppress(OSError):
            while source := select.select([near, far], [], [])[0][0]:
                direction = FROM_VIEWER if source is near else FROM_COLLECTOR
                seen = self.seen[direction]
                start = len(seen)
                seen += source.recv(65536)
                if len(seen) == start:
                    return
                if flip and flip[0] == direction and start <= flip[1] < len(seen):
                    seen[flip[1]] ^= 1
                (far if source is near else near).sendall(seen[start:])


class Device:
    def __init__(self, target, desktop, key=KEY):
        self.target, self.desktop = target, desktop
        listen, self.address = target.listen_address()
        self.env = {"MEMTRACE_LISTEN": listen, "MEMTRACE_KEY": key}
        self.collector = target.start([target.memtraced], self.env)
        self.collector.expect("listening")

    def memview(self, *words, key=KEY):
        return self.desktop.run([MEMVIEW, *words], {"MEMTRACE_KEY": key})

    def record(self, *route, key=KEY):
        return self.memview("record", *route, "--duration", "0.05", "--no-fetch", "-o", "out",
                            key=key)

    def marks(self):
        stream = wire.read_to_end(wire.view(self.address, KEY, wire.FINISH))
        capture = self.target.open(self.target.write(f"{time.monotonic_ns()}.memtrace", stream))
        return [mark["label"] for mark in capture.report["marks"]]


@pytest.fixture
def device(target, desktop):
    return Device(target, desktop)


@pytest.mark.parametrize("route", [["--connect", "{}"], ["--connect-command", "socat - TCP:{}"]],
                         ids=["tcp", "socat"])
def test_a_tap_sees_neither_the_key_nor_the_stream(device, route):
    device.target.start_traced([device.target.compile("waiter.c")], device.env).expect("ready")
    tap = Tap(device.address)
    device.record(route[0], route[1].format(tap.address)).check()
    saved = device.desktop.folder / "out"
    assert device.target.open(saved).process()["name"] == "waiter"
    seen, stream = b"".join(tap.seen), saved.read_bytes()
    assert len(seen) > len(stream) and KEY.encode() not in seen and b"waiter" not in seen
    # Compression alone would hide the name.
    assert not any(stream[start:start + 8] in seen for start in range(2, len(stream) - 8))


def test_a_replayed_connection_is_refused(device):
    tap = Tap(device.address)
    device.memview("mark", "--connect", tap.address, "once").check()
    sent = bytes(tap.seen[FROM_VIEWER])
    replay = wire.connect(device.address, sent[:noise.OPENING_BYTES])
    assert noise.read(replay, noise.OPENING_BYTES).startswith(noise.ANSWER)
    replay.sendall(sent[noise.OPENING_BYTES:])
    assert wire.read_to_end(replay) == b""
    assert device.marks() == ["once"]


@pytest.mark.parametrize("flip, words", [
    ((FROM_VIEWER, 20), "the key is wrong"),
    ((FROM_VIEWER, noise.OPENING_BYTES), "closed the connection"),
    ((FROM_VIEWER, noise.OPENING_BYTES + 25), "closed the connection"),
    ((FROM_COLLECTOR, 20), "altered"),
    ((FROM_COLLECTOR, noise.OPENING_BYTES), "altered"),
    ((FROM_COLLECTOR, noise.OPENING_BYTES + 25), "altered"),
], ids=["offer", "hello-length", "hello", "answer", "stream-length", "stream"])
def test_an_altered_connection_is_refused(device, flip, words):
    done = device.record("--connect", Tap(device.address, flip).address)
    assert done.status == 2 and words in done.stderr
    assert not (device.desktop.folder / "out").exists()


@pytest.mark.parametrize("order, marks", [([0, 0, 1], ["a"]), ([1, 0], [])],
                         ids=["repeated", "swapped"])
def test_frames_count_once_and_in_order(device, order, marks):
    viewer = wire.view(device.address, KEY)
    frames = [viewer.frame(wire.ask_for_mark(label)) for label in "ab"]
    viewer.socket.sendall(b"".join(frames[index] for index in order))
    wire.read_to_end(viewer.socket)
    assert device.marks() == marks


@pytest.mark.parametrize("opening, words", [
    (wire.hello(KEY) + wire.FINISH, "update memview"), (b"\x89MTRACE\n\x41\0", "update memtraced")],
    ids=["old", "newer"])
def test_a_viewer_of_another_version_is_told_so(device, opening, words):
    assert wire.read_to_end(wire.connect(device.address, opening)) == noise.OTHER_VERSION
    device.collector.expect(words)
    assert KEY not in device.collector.stderr


def test_a_collector_without_a_key_cannot_pass_for_one_that_has_it(target, desktop):
    device = Device(target, desktop, "none")
    done = device.record("--connect", device.address)
    assert done.status == 2 and "use the key “none”" in done.stderr
    device.record("--connect", device.address, key="none").check()


@pytest.mark.parametrize("key", [None, KEY])
def test_a_script_that_runs_stdio_needs_no_key(device, key):
    script = device.target.write("script", f"exec {device.target.memtraced} --stdio --listen "
                                           f"{device.env['MEMTRACE_LISTEN']}")
    device.record("--connect-command", f"sh {script}", key=key).check()


def test_a_key_leaves_the_command_line(device):
    viewer = device.desktop.start(
        [MEMVIEW, "record", "--connect", device.address, "--key", KEY, f"--key={KEY}", "-o", "out"])
    wait_until((device.desktop.folder / "out").exists, "the recording")
    words = Path(f"/proc/{viewer.pid}/cmdline").read_text()
    assert "record" in words and KEY not in words


@pytest.mark.unsanitized
@pytest.mark.parametrize("compiler", ["gcc -O2", "clang -O2", "i686-linux-gnu-gcc -Os -static"])
def test_no_branch_or_index_depends_on_a_secret(target, compiler):
    sources = [SOURCE / "tests/system/secrets.c", SOURCE / "common/noise.c",
               *SOURCE.glob("collector/crypto/*.c")]
    target.run([*compiler.split(), f"-I{SOURCE}", "-idirafter", "/usr/include", *sources,
                "-o", "secrets"]).check()
    done = target.run(["valgrind", "-q", "--error-limit=no", "./secrets"])
    assert done.stdout.split() == ["ours", "0", "table", "1"], done.stderr
