"""memview inspects, attaches to and detaches from a process, through a collector."""

import json
import os
import re
import time
from pathlib import Path

import pytest

import chunks
import noise
import stream as s
import wire
from attaching import PATIENT, Veteran
from fake_collector import FakeCollector
from harness import BUILD, MEMVIEW, wait_until
from harness.capture import Capture, memview
from harness.paths import PROGRAMS
from test_deploy import install_kit, wrap

here = pytest.mark.on("native glibc")
PEERS_BYTES = 1000 * 56
ANSWER, PIECE, LIST, INSPECT, ATTACH = 40, 68, 80, 81, 82


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    for name in "DISPLAY", "WAYLAND_DISPLAY":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GDK_BACKEND", "x11")


def start_collector(target, *options, **settings):
    """Returns its address. With no key, memview reaches it as its own user."""
    listen, address = target.listen_address()
    job = target.start([target.memtraced, "--listen", listen, *options],
                       {"MEMTRACE_KEY": "sesame", **PATIENT, **settings})
    job.expect("listening on")
    return address


def succeed(*arguments):
    done = memview(*arguments)
    assert done.returncode == 0, done
    return done


@here
def test_attach_records_until_a_signal_and_detach_lets_go(target, desktop):
    device = ["--connect", start_collector(target)]
    veteran = Veteran(target, "+add add +lose")
    out = target.folder / "out"
    viewer = desktop.start([MEMVIEW, "attach", *device, veteran.pid, "-o", out])
    viewer.expect(f"attached to veteran (pid {veteran.pid})")
    wait_until(lambda: out.exists() and out.stat().st_size, "the recording")
    veteran.step()
    time.sleep(0.2)  # A scan within 100 ms of the opening one would be left out.
    assert "stays traced" in viewer.stop().check().stderr
    capture = target.open(out)
    assert capture.under("add_peers", "live") == PEERS_BYTES
    assert capture.under("lose_blocks", "leaked") == 2000

    again = succeed("attach", *device, veteran.pid)
    assert "traced already" in again.stderr and "lose_blocks" in again.stdout
    assert f"detached from veteran (pid {veteran.pid})" in succeed("detach", *device,
                                                                   veteran.pid).stdout
    refused = memview("detach", *device, veteran.pid)
    assert refused.returncode == 2 and "cannot detach from veteran" in refused.stderr
    veteran.finish()


def start_copy(target, name):
    """A veteran that has 1,000 peers, under another name."""
    built = target.toolchain.compile(PROGRAMS / "attach/veteran.c", ["-pthread", "-ldl", "-lutil"],
                                     "veteran")
    program = target.write(name, built.read_bytes())
    target.run(["chmod", "755", program]).check()
    job = target.start([program, "+add"])
    job.expect("waiting 0")
    return job


@here
def test_inspect_prints_and_saves(target):
    """The process is found by a name that would be an option, or steer a terminal."""
    name = f"-\033[2J{os.getpid()}"
    job = start_copy(target, name)
    out = target.folder / "out"
    done = succeed("inspect", "--connect", start_collector(target), "-o", out, "--", name)
    assert "peers" in done.stdout and "\033" not in done.stdout + done.stderr
    assert done.stdout == succeed("report", out).stdout
    assert Capture(out).process()["pid"] == job.pid
    assert "libmemtrace" not in Path(f"/proc/{job.pid}/maps").read_text()


@here
def test_a_process_that_cannot_be_attached_to_is_inspected(target):
    veteran = Veteran(target, "+add", "-static", "-w")
    out = target.folder / "out"
    done = memview("attach", "--connect", start_collector(target), veteran.pid, "-o", out)
    assert done.returncode == 2 and "linked statically" in done.stderr, done
    assert "peers" in done.stdout and Capture(out).process()["pid"] == veteran.pid
    veteran.finish()


@here
def test_a_mistake_touches_no_process_and_no_file(target):
    device = ["--connect", start_collector(target)]
    veteran = Veteran(target, "")
    kept = target.write("kept", "an earlier capture")
    for words, cause in [
        (["attach", *device], "Usage"),
        (["inspect", "1"], "Usage"),
        (["attach", "--connect", target.listen_address()[1], "app"], "use --connect ssh://"),
        (["attach", *device, "x" * 901], "at most 900 bytes"),
        (["attach", *device, "no such; name", "-o", kept], "no running process is named no such;"),
        (["inspect", *device, 2**31, "-o", kept], "there is no process"),
        (["attach", *device, veteran.pid, "-o", target.folder / "no/out"], "Could not write"),
    ]:
        done = memview(*words)
        assert done.returncode == 2 and cause in done.stderr, done
    assert kept.read_text() == "an earlier capture"
    assert "libmemtrace" not in Path(f"/proc/{veteran.pid}/maps").read_text()


def read_fields(reader):
    fields = {0: reader.varint()}
    while key := reader.varint():
        fields[key >> 1] = reader.take(reader.varint()) if key & 1 else reader.varint()
    return fields


def read_records(payload):
    reader = chunks.Reader(payload)
    return list(iter(lambda: read_fields(reader) if reader.has_more() else None, None))


class Viewer(chunks.Reader):
    """One that comes over TCP."""

    def __init__(self, address):
        self.link = wire.view(address, "sesame")
        self.take(len(s.HEADER))

    def take(self, count):
        return noise.read(self.link, count)

    def next(self, wanted):
        while (chunk := self.chunk())[0] != wanted:
            continue
        return chunks.decompress(chunk[2]) if chunk[1] else chunk[2]

    def ask(self, requests):
        """Returns the first answer."""
        self.link.sendall(requests)
        while not (found := [each for each in read_records(self.next(1)) if each[0] == ANSWER]):
            continue
        return found[0]

    def piece(self, *fields):
        """Returns the refusal and the data."""
        self.link.sendall(s.record(PIECE, 1, *fields))
        reader = chunks.Reader(self.next(12))
        refusal = reader.take([reader.varint() for _ in range(4)][-1])
        return refusal, reader.data[reader.position:]

    def list(self):
        size, data = self.ask(s.record(LIST, 9))[7], b""
        while len(data) < size:
            refusal, piece = self.piece(None, None, len(data), None, None, 9)
            assert not refusal
            data += piece
        return {row[1]: row for row in read_records(data)}


@here
@pytest.mark.parametrize("consent", ["traced", "all"])
def test_a_viewer_on_tcp_needs_consent(target, consent):
    address = start_collector(target, "--allow-events", consent, MEMTRACE_SYSTEM="0")
    veteran = Veteran(target, "+add")
    command_line = target.read(f"/proc/{veteran.pid}/cmdline")
    viewer = Viewer(address)
    with viewer.link:
        listed = viewer.list()
        refusal, data = viewer.piece(None, None, 0, "/proc/self/exe", veteran.pid)
        assert refusal and not data
        libc = re.search(r"/\S+/libc\.so\S*", Path(f"/proc/{veteran.pid}/maps").read_text())[0]
        assert viewer.piece(None, None, 0, libc, veteran.pid)[1].startswith(b"\x7fELF") == (
            consent == "all")
        assert viewer.piece(None, None, 0, None, None, 9)[0], "a result is fetched once"
        assert viewer.ask(s.record(ATTACH, 1, f"{veteran.pid}\0"))[2]
    answers = [memview(command, "--connect", address, "--key", "sesame", veteran.pid)
               for command in ("inspect", "attach", "detach")]
    if consent == "all":
        assert [done.returncode for done in answers] == [0, 0, 0], answers
        row = listed[veteran.pid]
        assert (row[2], row[3], row[9]) == (b"veteran", command_line, 0)
        assert PEERS_BYTES < row[5] < 4 << 20
    else:
        assert listed == {}
        for done in answers:
            assert done.returncode == 2 and "--allow-events all" in done.stderr, done
    veteran.finish()


@here
def test_commands_take_turns_and_outlive_their_viewer(target):
    address = start_collector(target, "--allow-events", "all")
    veteran = Veteran(target, "+add")
    viewer = Viewer(address)
    with viewer.link:
        busy = viewer.ask(s.record(INSPECT, 1, str(veteran.pid))
                          + s.record(ATTACH, 2, str(veteran.pid)))
        assert busy[1] == 2 and b"busy" in busy[2]
    wait_until(lambda: memview("attach", "--connect", address, veteran.pid).returncode == 0,
               "the inspection to end without its viewer")
    veteran.finish()


@here
def test_an_old_collector_is_not_waited_for(target, desktop):
    collector = FakeCollector()
    viewer = desktop.start([MEMVIEW, "attach", "--connect", collector.address, "--key", "k", "app"])
    with collector.accept("k") as link:
        link.sendall(s.opening())
        done = viewer.wait()
    collector.close()
    assert done.status == 2 and "too old" in done.stderr


OLD_KITS = {
    "none": ("echo 'sh: memtraced: not found' >&2; exit 127", "has no memtrace"),
    "stopped": ("echo 'memtrace: no collector is running, and there is no snapshot to be had from "
                "/var/lib/memtrace' >&2; exit 2", "has an older memtrace"),
    "idle": ("cat idle; exec cat >/dev/null", "has an older memtrace"),
    "tracing": ("cat tracing; exec cat >/dev/null", "run: memview deploy root@board"),
}


@here
@pytest.mark.parametrize("old", OLD_KITS)
def test_the_kit_is_deployed_unless_that_would_lose_a_history(target, monkeypatch, old):
    """The device is this machine, with a folder of the test's in place of /tmp, and a collector of
    the test's. Until the kit is there, a script plays the old one."""
    install_kit(target, monkeypatch, "x86_64", BUILD)
    target.write("idle", s.HEADER + s.segment() + s.sync())
    target.write("tracing", s.HEADER + s.segment() + s.process(1) + s.sync())
    script, message = OLD_KITS[old]
    wrap(target, "ssh", f"""cd {target.folder}; echo "$*" >>logins; mkdir -p device
        export HOME=$PWD/device MEMTRACE_LISTEN={start_collector(target)}
        if [[ $* == *--stdio* ]]; then
            [[ ! -e device/memtraced ]] || exec device/memtraced --stdio
            {script}
        fi
        while read -r line; do eval "${{line//'/tmp /run /dev/shm'/}}"; done""")
    monkeypatch.setenv("PATH", f"{target.folder}/commands:{os.environ['PATH']}")
    veteran = Veteran(target, "+add")
    done = memview("inspect", "--json", "--connect", "ssh://root@board", veteran.pid)
    assert message in done.stderr, done
    assert not re.search(rf"\b{veteran.pid}\b", target.read("logins").decode())
    if old == "tracing":
        assert done.returncode == 2 and os.listdir(target.folder / "device") == []
    else:
        assert done.returncode == 0 and "Copied the kit for x86_64" in done.stderr, done
        assert json.loads(done.stdout)["processes"][0]["pid"] == veteran.pid
