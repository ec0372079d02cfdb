"""Perf events, on streams that are written by hand."""

import csv
import json
import os
import socket
import subprocess
import termios

import pytest

import stream as s
from commands import MEMVIEW, folded, report
from fake_collector import FakeCollector, expect

MS = 1_000_000
INNER, OUTER = "app+0x10;app+0x20", "app+0x10;app+0x30"
SYSCALL, BUCKET = 5, 4
CAPTURE = (
    s.opening() + s.events(1, 900, s.allocate(0, 64))
    + s.perf_event(1, "cpu", unit="ns", hz=1000)
    + s.perf_event(2, "page-faults/period=1/")
    + s.perf_event(4, "calls", field="id", form=SYSCALL)
    + s.perf_event(5, "sizes", field="bytes", form=BUCKET)
    + s.perf_event(6, "instructions", flags=2, remark="there is no PMU")
    + s.perf_event(7, "=cycles\"", flags=1)
    + s.record(26, 1, 4003) + s.record(26, 2, 4096) + s.record(26, 3, 512)
    + s.table(16, (1, 0, 3, 0, 1, 0), (1, 1, 4, 0, 1, 0), (1, 2, 4, 0, 2, 0), (1, 3, 0, 0, 4, 1),
              (1, 4, 0, 0, 4, 0), (1, 5, 0, 0, 5, 2), (1, 6, 0, 0, 5, 3))
    + s.table(17, (1000, 1, 0, 3, 3 * MS), (0, 1, 2, 2, 40), (0, 1, 3, 9, 9), (0, 1, 4, 1, 1),
              (0, 1, 5, 7, 7), (0, 1, 6, 2, 2), (1000, 1, 1, 1, MS))
    + s.record(8, 2500) + s.table(18, (0, 3, 0, 1, 0, 9, 9 * MS), head=(1, 3000, 7)) + s.sync(3000)
    + s.table(19, (1, 1, 2, 1000, 0, 1000, 500 * MS), (7, 0, 2, 1000, 0, 2000, 600))
    + s.record(25, 1, 3000, 10 * MS, 1, 1, 10, 2, 0) + s.record(25, 7, 3000, 300, 100, 50)
    + s.END)


@pytest.mark.parametrize("metric, options, expected", [
    ("cpu", [], [f"{INNER} 9", f"{OUTER} 1"]),
    ("cpu", ["--to", "1.5"], [f"{INNER} 3"]),
    ("cpu", ["--from", "1.5", "--to", "2.2"], [f"{OUTER} 1"]),
    ("cpu", ["--from", "2.7"], [f"{INNER} 6"]),
    ("cpu", ["--focus", "app+0x30"], [f"{OUTER} 1"]),
    ("page-faults", [], [f"{OUTER} 40"]),
    ("page-faults/period=1/", ["--from", "1.5"], []),
], ids=lambda value: " ".join(value) if isinstance(value, list) else value)
def test_events_are_metrics(memview, metric, options, expected):
    assert folded(memview, metric, *options, capture=CAPTURE) == expected


def test_an_unknown_metric_lists_the_capture_s_events(memview):
    message = memview("report", "--metric", "instructions", "file", capture=CAPTURE, status=2)
    assert message.endswith("growth, retained, pool, descriptors, threads, "
                            "cpu, page-faults/period=1/, calls, sizes\n")


def test_cpu_stands_beside_memory(memview):
    rows = report(memview, CAPTURE, "--metric", "live")["table"]["rows"]
    assert [(row["name"], row["self"], row["self_cpu"], row["total_cpu"]) for row in rows] == [
        ("app+0x20", 64, 9, 9), ("app+0x10", 0, 0, 10), ("app+0x30", 0, 1, 1)]
    text = memview("report", "--full", "file", capture=CAPTURE)
    assert "CPU: 10 samples, for 10.00 ms of CPU time" in text
    assert "cpu: 2 samples were lost" in text and "instructions: there is no PMU" in text


def test_stat(memview):
    events = {event["name"]: event for event in json.loads(
        memview("stat", "--json", "file", capture=CAPTURE))["events"]}
    assert (events["=cycles\""]["count"], events["=cycles\""]["running_share"]) == (600, 0.5)
    assert events["instructions"]["count"] is None
    assert [(key["key"], key["weight"]) for key in events["calls"]["keys"]] == [
        ("read", 9), ("[other]", 1)]
    assert [key["min"] for key in events["sizes"]["keys"]] == [512, 4096]
    text = memview("stat", "--from", "2", "--to", "2.4", "file", capture=CAPTURE)
    assert "120  =cycles\"                 300 a second, estimated from 50.0% of the time" in text
    assert "has no perf events" in memview("stat", "file", status=2)


def test_the_timeline_has_a_track_for_each_event(memview):
    rows = {row["seconds"]: row for row in csv.DictReader(
        memview("export", "--format", "csv", "file", capture=CAPTURE).splitlines())}
    assert [(rows[time]["cores:cpu"], rows[time]["per_second:=cycles\""])
            for time in ("0.500", "1.500", "2.500")] == [("0", "0"), ("0.5", "300"), ("0", "300")]


@pytest.mark.parametrize("damage", [
    s.table(16, (1, 0, 3, 0, 9, 0)), s.table(16, (1, 0, 99, 0, 1, 0)),
    s.table(16, (1, 0, 3, 0, 1, 9)), s.table(16, (1, 1 << 24, 3, 0, 1, 0)),
    s.table(17, (1, 1, 99, 1, 1)), s.table(17, (1 << 41, 1, 0, 1, 1)), s.table(18, head=(1, 1, 6)),
    s.table(19, (1, 1, 1 << 40)), s.table(20, head=(9,)), s.record(26, 9), s.record(25, 9),
    s.perf_event(1 << 16, "x"), s.system(0, 1, (0, 1, "x", [-1])),
], ids=lambda _: "")
def test_false_claims_stop_the_reading_and_lose_nothing(memview, damage):
    whole = report(memview, CAPTURE[:-len(s.END)] + damage + s.END)
    assert not whole["complete"] and whole["processes"][0]["cpu"] == 10


@pytest.fixture
def device(tmp_path):
    """Runs a command against a collector that sends `stream` and answers its one request."""
    collector = FakeCollector()

    def run(*arguments, request, answer, stream=CAPTURE[:-len(s.END)], **options):
        options = {"stdout": subprocess.PIPE, "stdin": subprocess.DEVNULL, **options}
        command = [MEMVIEW, *arguments, "--connect", collector.address, "--key", "k"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as viewer:
            with collector.accept("k") as link:
                link.sendall(stream)
                expect(link, request)
                link.sendall(answer + s.END)
                link.socket.shutdown(socket.SHUT_WR)
                out, err = viewer.communicate(timeout=60)
        return viewer.returncode, out, err

    yield run
    collector.close()


def test_events_lists_offers_and_why_some_are_missing(device):
    offers = s.chunk(21, b"\1" + s.text("page-faults") + s.text("") + b"\1" + s.text("cpu\x1b")
                     + s.text("") + b"\0" + s.text("") + s.text("no PMU"))
    asked = {"request": s.record(72, 1), "answer": offers + s.record(28, 1)}
    assert device("events", **asked)[:2] == (
        0, "Hardware events\n  (no PMU)\n\nSoftware events\n  cpu\\x1b\n  page-faults\n")
    assert json.loads(device("events", "--json", "faults", **asked)[1]) == {
        "problems": [], "events": [{"kind": "software", "name": "page-faults"}]}


def test_stat_on_a_device_shows_its_own_events_or_the_refusal(device):
    command = "stat", "-e", "calls", "-e", "x", "-p", "12"
    request = s.record(73, 1, "calls,x", 0, 1, 12, 1)
    status, out, _ = device(*command, request=request, answer=s.record(28, 1, None, b"\4"))
    assert status == 0 and "calls, by id" in out and "cpu" not in out
    assert device(*command, request=request, answer=s.record(28, 1, "see the sysctl")) == (
        2, "", "memview: see the sysctl\n")


def test_top_shows_memory_and_cpu_by_function(device):
    request = s.record(73, 1, "cpu", 99, 0, 0, 0)
    stream = CAPTURE[:CAPTURE.index(s.record(8, 2500))]
    status, out, _ = device("top", "-F", "99", request=request, stream=stream,
                            answer=s.record(28, 1, None, b"\1"))
    assert status == 0
    assert [line.split() for line in out.splitlines()[-3:-1]] == [
        ["75.0%", "64", "B", "1", "app+0x20"], ["25.0%", "app+0x30"]]

    controller, terminal = os.openpty()
    before = termios.tcgetattr(terminal)
    status, _, _ = device("top", "-F", "99", request=request, stream=stream, stdout=terminal,
                          stdin=terminal, answer=s.record(28, 1, "not allowed"),
                          env={**os.environ, "TERM": "xterm"})
    assert status == 0 and termios.tcgetattr(terminal) == before
    os.close(terminal)
    with open(controller, "rb", buffering=0) as file:
        screen = b"".join(file.readline() for _ in range(7))
    assert screen.startswith(b"\x1b[Hrouter at") and b"not allowed" in screen
