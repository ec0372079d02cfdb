"""Each mistake gets one line that names its cause, and the program still runs."""

import socket

import pytest

from harness import MEMVIEW, memview

pytestmark = pytest.mark.on("native")


def trace_with_one_message(target, env):
    done = target.trace_unchanged([target.compile("echo.c"), 3, "output"], env, stdin="errors\n")
    assert done.status == 3
    assert len(done.messages) == 1, done.stderr
    return done.messages[0]


def refusal(done):
    assert (done.returncode, done.stdout) == (2, "")
    assert len(done.stderr.splitlines()) == 1, done.stderr
    return done.stderr


@pytest.fixture
def taken_port():
    """Bound but not listening: it can be neither taken nor reached."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def test_no_collector_anywhere(target):
    shim = target.write("lib/libmemtrace.so", target.shim.read_bytes())
    env = {"LD_PRELOAD": shim, "MEMTRACE_COLLECTOR": None, "PATH": target.folder,
           "MEMTRACE_OUTPUT": "unused"}
    done = target.run([target.compile("echo.c"), 3, "output"], env)
    assert (done.status, done.stdout) == (3, "output\n")
    assert len(done.messages) == 1 and "memtraced" in done.messages[0]


@pytest.mark.parametrize("command, cause", [("/no/such/memtraced", "/no/such/memtraced"),
                                            ("/bin/false", "did not start")])
def test_collector_does_not_start(target, command, cause):
    assert cause in trace_with_one_message(target, {"MEMTRACE_COLLECTOR": command})


def test_port_in_use(target, taken_port):
    message = trace_with_one_message(target, {"MEMTRACE_LISTEN": f"127.0.0.1:{taken_port}"})
    assert str(taken_port) in message and "in use" in message


@pytest.mark.parametrize("output, cause", [("missing/out", "No such file"), (".", "directory"),
                                           ("/dev/full", "No space")])
def test_unwritable_output(target, output, cause):
    assert cause in trace_with_one_message(target, {"MEMTRACE_OUTPUT": output})


@pytest.mark.parametrize("name, value", [
    ("MEMTRACE_OUPUT", "file"),
    ("MEMTRACE_UNWIND", "dwarf"),
    ("MEMTRACE_WAIT", "perhaps"),
    ("MEMTRACE_LISTEN", "127.0.0.1:port"),
    ("MEMTRACE_LISTEN", "127.0.0.1:70000"),
])
def test_mistyped_variable(target, name, value):
    message = trace_with_one_message(target, {"MEMTRACE_OUTPUT": "out", name: value})
    assert name in message or value in message


@pytest.mark.on("glibc")
def test_unreachable_host(target, taken_port):
    address = f"127.0.0.1:{taken_port}"
    line = refusal(memview("record", "--connect", address, "-o", target.folder / "out"))
    assert address in line and "refused" in line


@pytest.mark.on("glibc")
@pytest.mark.parametrize("content", [b"", b"#!/bin/sh\n", bytes(5000)],
                         ids=["empty", "text", "zeros"])
def test_not_a_capture(target, content):
    path = target.write("notes.txt", content)
    line = refusal(memview("report", path))
    assert str(path) in line and "capture" in line


@pytest.mark.on("glibc")
def test_run_names_a_missing_program(target):
    for tool in (target.memtraced, MEMVIEW):
        done = target.run([tool, "run", "-o", f"{tool.name}.out", "--", "no-such-program"])
        assert done.status in (2, 127)
        assert len(done.stderr.splitlines()) == 1 and "no-such-program" in done.stderr
