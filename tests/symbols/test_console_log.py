"""A dump opens from a serial console's log, whatever else the log has."""

import base64
import json
import random
import subprocess
import zlib

import pytest
import stream as s
from harness.capture import memview
from harness.paths import MEMVIEW

CAPTURE = s.small_capture()
KERNEL = "[ 7201.004211] eth0: link up\n"


def dump(capture=CAPTURE):
    rows = [f"{offset // 42} {base64.b64encode(capture[offset:offset + 42]).decode()}"
            for offset in range(0, len(capture), 42)]
    return [f"@memtrace begin {len(capture)} {zlib.crc32(capture):08x}\n",
            *(f"@mt {row} {zlib.crc32(row.encode()):08x}\n" for row in rows), "@memtrace end\n"]


def session(lines):
    return "".join(["root@OpenWrt:~# memtraced dump --base64\n", *lines, "root@OpenWrt:~# "])


def stamped(text, stamp="[2026-12-25 03:00:01.250] "):
    return "".join(stamp + line for line in text.splitlines(keepends=True))


def damaged(lines, *numbers):
    return [line[:20] + "?" + line[21:] if i in numbers else line for i, line in enumerate(lines)]


@pytest.fixture
def open_log(tmp_path):
    """Returns the capture in a log, or memview's error."""
    def run(log):
        (tmp_path / "log").write_bytes(log.encode() if isinstance(log, str) else log)
        done = memview("pack", "-o", tmp_path / "out", tmp_path / "log")
        return (tmp_path / "out").read_bytes() if done.returncode == 0 else done.stderr
    return run


PLAIN = session(dump())
LOGS = {
    "plain": PLAIN,
    "crlf": PLAIN.replace("\n", "\r\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "timestamps": stamped(PLAIN),
    "escapes": "\x1b]0;title\a" + PLAIN.replace("A", "\x1b[1;32m\x13A\x11\x1b(B"),
    "bom": "".join(dump()).encode("utf-8-sig"),
    "utf-16": PLAIN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": PLAIN.encode("utf-16-be"),
    "noise": random.Random(1).randbytes(200_000) + b"\n" + PLAIN.encode(),
    "kernel": session(line + KERNEL for line in dump()),
    "wrapped": "".join(f"{line[:50]}\n{line[50:]}" for line in dump()),
    "no first line": session(dump()[1:]),
    "no last line": "".join(dump()[:-1]).rstrip(),
    "the last dump": session(dump(s.opening() + s.END)) + PLAIN,
    "two damaged dumps": session(damaged(dump(), 2, 5)) + session(damaged(dump(), 3)),
}


@pytest.mark.parametrize("name", LOGS)
def test_the_dump_is_found(open_log, name):
    assert open_log(LOGS[name]).endswith(CAPTURE[len(s.HEADER):])


@pytest.mark.parametrize("stamp", ["", "03:00:01 ", "[12.000001] "])
@pytest.mark.parametrize("message, tears", [(KERNEL, 3), ("<4>" + KERNEL * 40, 2),
                                            ("Out of memory\nKilled 412\n", 1)],
                         ids=["timed", "storm", "untimed"])
def test_every_line_is_torn_by_the_kernel(open_log, message, tears, stamp):
    choose = random.Random(tears)
    capture = s.HEADER + s.chunk(99, choose.randbytes(20_000)) + CAPTURE[len(s.HEADER):]
    lines = dump(capture)
    for i in range(1, len(lines)):
        for at in sorted(choose.sample(range(len(lines[i])), tears), reverse=True):
            lines[i] = lines[i][:at] + message + lines[i][at:]
    assert open_log(stamped(session(lines), stamp)).endswith(capture[len(s.HEADER):])


@pytest.mark.parametrize("lines, words", [
    (damaged(dump(), 4), "line 6 is damaged"),
    (damaged(dump(), 1)[1:], "line 2 is damaged"),
    (dump()[:4] + dump()[5:], "missing at line 5"),
    (dump()[:3], "missing at line 4"),
    (dump(s.opening()) + dump()[:3], "missing at line"),
    (["@memtrace begin 84 00000000\n", *dump()[1:3]], "checksum that line 2 states"),
    (["@memtrace begin 99999999999 00000000\n"], "larger than 64 MiB"),
    (["@mt is nothing\n"], "not a memtrace capture"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_damage_is_named(open_log, lines, words):
    assert words in open_log(session(lines).replace("\n", "\r\n"))


def test_a_log_in_a_pipe():
    done = subprocess.run([MEMVIEW, "report", "--json", "/dev/stdin"], capture_output=True,
                          input=("boot\n" * 50_000 + PLAIN).encode(), timeout=60)
    assert b'"peak_bytes" : 5100' in done.stdout.replace(b'":', b'" :')


def packed(tool, data):
    return subprocess.run([tool], input=data, capture_output=True, check=True).stdout


@pytest.mark.parametrize("tool", ["gzip", "zstd", "xz"])
@pytest.mark.parametrize("data", [CAPTURE, PLAIN.encode("utf-16")], ids=["capture", "log"])
def test_a_compressed_file_opens(open_log, tool, data):
    assert open_log(packed(tool, data)) == open_log(CAPTURE)
    assert open_log(packed(tool, data[:100]) + packed(tool, data[100:])) == open_log(CAPTURE)
    assert "damaged or cut off" in open_log(packed(tool, data)[:40])
    piped = subprocess.run([MEMVIEW, "report", "/dev/stdin"], input=packed(tool, data),
                           capture_output=True)
    assert piped.returncode == 0 and b"app" in piped.stdout


def test_a_compressed_file_that_is_cut_off_never_passes_for_a_whole_one(open_log, tmp_path):
    filler = random.Random(1).randbytes(300_000)
    assert "cut off" in open_log(packed("gzip", PLAIN.encode() + filler)[:200_000])
    capture = CAPTURE[:-len(s.END)] + s.chunk(99, filler) + s.END
    (tmp_path / "cut").write_bytes(packed("gzip", capture)[:200_000])
    report = json.loads(memview("report", "--json", tmp_path / "cut").stdout)
    assert not report["complete"] and report["processes"]


@pytest.mark.parametrize("copy", [
    CAPTURE.replace(b"\n", b"\r\n"), CAPTURE.replace(b"\n", b"\r"),
    bytes(byte & 0x7F for byte in CAPTURE), CAPTURE.decode(errors="replace").encode(),
    CAPTURE.decode(errors="ignore").encode(), CAPTURE.decode("latin-1").encode("utf-8-sig"),
    CAPTURE.decode("cp437").encode("utf-16"),
    packed("gzip", CAPTURE.replace(b"\n", b"\r\n")),
], ids=["crlf", "cr", "7-bit", "replaced", "dropped", "utf-8", "utf-16", "compressed"])
def test_a_capture_that_was_copied_as_text_is_named(open_log, copy):
    assert "text mode" in open_log(copy)


def test_a_log_past_its_limit_is_named(tmp_path):
    with (tmp_path / "log").open("w") as log:
        log.write(PLAIN)
        log.truncate((1 << 30) + 1)
    assert "the limit is 1 GiB" in memview("report", tmp_path / "log").stderr
    done = subprocess.run(f"cat {tmp_path}/log | {MEMVIEW} report /dev/stdin", shell=True,
                          capture_output=True, text=True)
    assert done.returncode == 2 and "64 MiB through a pipe" in done.stderr
