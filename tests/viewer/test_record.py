"""memview record, against a collector that misbehaves on cue."""

import json
import signal
import subprocess

import pytest
from harness.capture import memview
from harness.job import wait_until
from harness.paths import MEMVIEW

import noise
import stream as s
from fake_collector import FINISH, HELLO, FakeCollector, expect


@pytest.fixture
def collector():
    collector = FakeCollector()
    yield collector
    collector.close()


@pytest.fixture
def record(collector, tmp_path):
    started = []

    def start(*options):
        started.append(subprocess.Popen(
            [MEMVIEW, "record", "--connect", collector.address, "-o", tmp_path / "out", *options],
            stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True))
        return started[-1]
    yield start
    for process in started:
        process.kill()
        process.communicate()


def outcome(process):
    messages = process.communicate(timeout=60)[1]
    return process.returncode, messages


def report(tmp_path):
    return json.loads(memview("report", "--json", tmp_path / "out").stdout)


def test_saves_the_stream_and_remembers_a_key_that_worked(collector, record, tmp_path):
    for options in ["--key", "sesame"], []:
        process = record(*options)
        with collector.accept("sesame") as link:
            link.sendall(s.small_capture())
        assert outcome(process) == (0, "")
        assert (tmp_path / "out").read_bytes() == s.small_capture()
    assert (tmp_path / "XDG_CONFIG_HOME/memtrace/keys").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("key, words", [("guess", "key is wrong"), ("", "needs a key")])
def test_refused_key_loses_nothing(collector, record, tmp_path, monkeypatch, key, words):
    (tmp_path / "out").write_text("earlier")
    monkeypatch.setenv("MEMTRACE_KEY", key)
    process = record()
    with collector.accept_offer() as link:
        link.sendall(noise.WRONG_KEY)
    status, message = outcome(process)
    assert (status, message.count("\n")) == (2, 1) and words in message
    assert (tmp_path / "out").read_text() == "earlier"
    assert not (tmp_path / "XDG_CONFIG_HOME/memtrace/keys").exists()


def test_the_key_none_replaces_a_remembered_one(collector, record):
    for options, key in (["--key", "sesame"], "sesame"), (["--key", "none"], "none"), ([], "none"):
        process = record(*options)
        with collector.accept(key) as link:
            link.sendall(s.small_capture())
        assert outcome(process) == (0, "")


def test_same_user_needs_no_key(collector, record):
    collector.listen_locally()
    process = record()
    with collector.accept_bare() as link:
        expect(link, HELLO)
        link.sendall(s.small_capture())
    assert outcome(process) == (0, "")


def test_nothing_listens(collector, record, tmp_path):
    collector.close()
    assert outcome(record()) == (
        2, f"memview: Could not connect to {collector.address}: Connection refused\n")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("answer, words", [
    (b"SSH-2.0\r\n", "not memtraced"),
    (s.small_capture(), "not memtraced"),
    (noise.ANSWER + bytes(range(48)), "does not know the key"),
    (noise.ANSWER + bytes(48), "does not know the key"),
    (noise.IS_FULL, "as many viewers"),
    (b"", "update memtraced"),
    (b"\x89MTRACE\n\x41\5", "needs a newer memview"),
], ids=["ssh", "clear", "impostor", "zero-point", "full", "old", "newer"])
def test_an_offer_is_not_answered(collector, record, tmp_path, answer, words):
    process = record("--key", "sesame")
    with collector.accept_offer() as link:
        link.sendall(answer)
    status, message = outcome(process)
    assert status == 2 and words in message and not (tmp_path / "out").exists()


def test_nothing_after_an_altered_frame_is_saved(collector, record, tmp_path):
    process = record()
    with collector.accept() as link:
        link.sendall(s.opening())
        frame = link.frame(s.END)
        link.socket.sendall(frame[:-1] + bytes([frame[-1] ^ 1]))
        with collector.accept():
            assert (tmp_path / "out").read_bytes() == s.opening()
            process.kill()
    assert "altered on the way" in outcome(process)[1]


@pytest.mark.parametrize("options", [["--duration", "0.1"], []], ids=["duration", "interrupt"])
def test_asks_the_collector_to_finish(collector, record, tmp_path, options):
    process = record(*options)
    with collector.accept() as link:
        link.sendall(s.opening())
        if not options:
            wait_until(lambda: (tmp_path / "out").read_bytes() == s.opening(), "the opening")
            process.send_signal(signal.SIGINT)
        expect(link, FINISH)
        link.sendall(s.END)
    assert outcome(process) == (0, "")
    assert report(tmp_path)["complete"]


@pytest.mark.parametrize("collector_id, status, allocations", [(7, 0, 10), (8, 2, 1)],
                         ids=["same-collector", "another-collector"])
def test_link_is_lost_in_a_chunk(collector, record, tmp_path, collector_id, status, allocations):
    process = record()
    event = s.events(1, 10, s.allocate(0, 8))
    with collector.accept() as link:
        link.sendall(s.opening() + event + event[:-2])
    with collector.accept() as link:
        link.sendall(s.HEADER + s.segment(collector_id, 900) + s.process(1)
                     + s.totals(1, 900, 3, 10, 8) + s.sync(900) + s.END)
    found, messages = outcome(process)
    assert found == status and "is lost" in messages
    assert ("restarted" in messages) == (status != 0)
    saved = report(tmp_path)
    assert (saved["complete"], saved["processes"][0]["allocations"]) == (not status, allocations)


def test_scan_comes_before_the_finish_and_a_refusal_is_printed(collector, record, tmp_path):
    process = record("--key", "k", "--duration", "0.05", "--scan")
    with collector.accept("k") as link:
        link.sendall(s.opening())
        expect(link, s.record(66) + FINISH)
        link.sendall(s.scan(1, 1, 2000, "ptrace is refused") + s.END)
        assert outcome(process) == (
            0, "memview: The leak scan of app (pid 101) at 2.0 s did not run: ptrace is refused\n")
