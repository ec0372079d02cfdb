"""Modules and snapshots come from a device that is not trusted, over any transport."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
import stream as s
from captures import body_of, capture_of, fold, functions_in, modules_in, output_of
from chunks import chunks_of
from fake_device import FakeDevice, piece
from harness.capture import memview
from harness.job import wait_until
from harness.paths import MEMVIEW
from sample import DEVICE_PATH, EXPECTED, build_for_device


@pytest.fixture
def device(app):
    device = FakeDevice()
    device.opening += body_of(app.module, [*app.marks.values()])
    device.files[1] = app.file.read_bytes()
    yield device
    device.close()


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def record(*options):
    return memview("record", "-o", "out", "--duration", "0.01", *options)


def cached_modules():
    return [path for path in Path(os.environ["XDG_CACHE_HOME"]).rglob("*")
            if path.is_file() and path.suffix != ".note"]


def count_pieces(device):
    return sum(request[0] == 68 for request in device.requests)


@pytest.mark.parametrize("piece_bytes", [32 << 10, 1000])
def test_a_module_is_fetched_once_and_kept_out_of_the_recording(app, device, piece_bytes):
    device.piece_bytes = piece_bytes
    assert record("--connect", device.address).stderr == ""
    assert Path("out").read_bytes() == capture_of(app)
    assert functions_in(app, "out") == fold(EXPECTED)
    device.requests.clear()
    record("--connect", device.address)
    assert count_pieces(device) == 0


def test_a_fetched_file_leads_to_its_debug_file_without_a_build_id(device, tmp_path):
    app = build_for_device(tmp_path / "build", "-Wl,--build-id=none")
    device.opening = s.segment() + s.sync() + body_of(app.module, [*app.marks.values()])
    device.files[1] = (tmp_path / "build/stripped").read_bytes()
    record("--connect", device.address)
    assert functions_in(app, "--debug-dir", "build/app.debug", "out") == fold(EXPECTED)


@pytest.mark.parametrize("has_file", [True, False])
def test_what_is_not_needed_is_not_fetched(app, device, has_file):
    options = ["--debug-dir", app.file.parent] if has_file else ["--no-fetch"]
    assert record("--connect", device.address, *options).returncode == 0
    assert count_pieces(device) == 0


@pytest.mark.parametrize("answer, words", [
    (lambda number: piece(number, 0, 0, b"", b"no \x1b[2J such file"), "such file"),
    (lambda number: piece(number, 1 << 40, 0, b"x"), "larger than 256 MiB"),
    (lambda number: piece(number, 2, 0, b"xxx"), "malformed"),
    (lambda number: piece(number, 9, 5, b"x"), "malformed"),
    (lambda number: piece(number, 9, 0, b""), "malformed"),
    (lambda number: piece(number, 5, 0, b"hello"), "not an ELF file"),
], ids=["refusal", "huge", "overrun", "offset", "empty", "text"])
def test_a_bad_piece_is_explained_and_not_kept(device, answer, words):
    device.interfere = lambda request: answer(request[1]) if request[0] == 68 else None
    assert record("--connect", device.address).returncode == 0
    [module] = modules_in("out")
    assert module["symbols"] == "none" and words in module["warning"]
    assert "\x1b" not in output_of("modules", "out") and cached_modules() == []


def test_a_file_that_was_replaced_on_the_device_gives_no_names(app, device):
    device.files[1] = device.files[1].replace(bytes.fromhex(app.module.build_id), bytes(20))
    record("--connect", device.address)
    assert "another build" in modules_in("out")[0]["warning"] and cached_modules() == []


def test_a_transfer_goes_on_after_a_lost_link(device):
    def drop_once(request):
        if request[0] == 68 and request[4] == 3000 and device.connections == 1:
            raise OSError
    device.piece_bytes, device.interfere = 1000, drop_once
    assert record("--connect", device.address).returncode == 0
    assert modules_in("out")[0]["symbols"] == "lines"
    assert sum(request[0] == 68 and request[4] == 0 for request in device.requests) == 1


def test_a_slow_module_does_not_hold_up_the_end_of_the_recording(app, device):
    device.interfere = lambda request: b"" if request[0] == 68 and device.connections == 1 else None
    assert record("--connect", device.address).returncode == 0
    assert Path("out").read_bytes() == capture_of(app)
    assert functions_in(app, "out") == fold(EXPECTED)


def test_sampling_starts_again_after_a_lost_link_and_its_answers_are_not_recorded(device):
    def answer(request):
        if request[0] == 73:
            return s.chunk(21, b"\0\1a\0") + s.record(28, request[1], None, s.varints(1))
        if request[0] == 65 and device.connections == 1:
            raise OSError
    device.interfere = answer
    record("--connect", device.address, "--no-fetch", "-e", "cpu")
    assert [request[2] for request in device.requests if request[0] == 73] == [b"cpu", b"cpu"]
    assert not any(kind == 21 or (kind, payload[:1]) == (1, b"\x1c")
                   for kind, _, payload in chunks_of(Path("out").read_bytes()))


@pytest.fixture
def rebooted(app, device):
    """No process runs, and the names of the snapshots are hostile."""
    rows = [("../../b\x1b[2J", 5000, 3, "app", 1), ("a", 4000, 1, "", 1), ("c", 1000, 1, "", 2)]
    device.files = {name.encode(): capture_of(app) + s.chunk(99, name.encode()) + s.END
                    for name, *_ in rows} | {DEVICE_PATH.encode(): app.file.read_bytes()}
    device.opening = (s.record(1, 7, 1, *[None] * 7, 2) + s.record(15, "gone", 9)
                      + s.record(15, "gone", 0)
                      + b"".join(s.record(15, name, 9, *rest) for name, *rest in rows) + s.sync())
    return device


def test_snapshots_are_listed_by_run_and_then_by_time(rebooted):
    listed = json.loads(output_of("snapshots", "--json", "--connect", rebooted.address))
    assert [(item["run"], item["reason"], item["process"]) for item in listed["snapshots"]] == [
        (2, "timer", None), (1, "death", "app"), (1, "timer", None)]
    table = output_of("snapshots", "--connect", rebooted.address)
    assert "1970-01-01 00:00:05" in table and "died: app" in table and "\x1b" not in table


@pytest.mark.parametrize("wanted, name", [("latest", b"c"), ("previous", b"../../b\x1b[2J"),
                                          ("death", b"../../b\x1b[2J"), ("a", b"a")])
def test_one_snapshot_is_saved(rebooted, wanted, name):
    output_of("snapshots", "--connect", rebooted.address, wanted, "-o", "out")
    assert Path("out").read_bytes() == rebooted.files[name]


def test_previous_is_the_latest_until_the_new_run_has_one(rebooted):
    rebooted.opening = s.record(1, 7, 1, *[None] * 7, 3)
    rebooted.opening += s.record(15, "c", 9, 0, 1, "", 2) + s.sync()
    output_of("snapshots", "--connect", rebooted.address, "previous", "-o", "out")
    assert Path("out").read_bytes() == rebooted.files[b"c"]


def test_all_that_can_be_had_are_saved_under_our_own_names(rebooted):
    del rebooted.files[b"c"]
    done = memview("snapshots", "--connect", rebooted.address, "--all", "-o", "x/y")
    assert done.returncode == 2 and "no such file" in done.stderr
    saved = [path for path in Path().rglob("*") if path.is_file()]
    assert sorted(map(str, saved)) == sorted(done.stdout.split()) and len(saved) == 2
    assert all(path.match("x/y/run1-19700101-00000?-*.memtrace") for path in saved)


def test_a_snapshot_opens_with_names_in_one_command(app, rebooted):
    assert functions_in(app, "--connect", rebooted.address, "--snapshot", "death") == fold(EXPECTED)
    done = memview("report", "--connect", rebooted.address, "--snapshot", "gone")
    assert done.returncode == 2 and "no snapshot “gone”" in done.stderr


def test_a_command_carries_the_stream_after_a_banner_and_is_started_again(device):
    def drop_once(request):
        if request[0] == 68 and device.connections == 1:
            raise OSError
    device.interfere = drop_once
    done = record("--connect-command", f"seq 9000; seq 30000 >&2; socat - TCP:{device.address}")
    assert done.returncode == 0 and "link is back" in done.stderr
    assert {kind for kind, _, _ in chunks_of(Path("out").read_bytes())} == {1, 2, 3, 4, 6}
    assert modules_in("out")[0]["symbols"] == "lines"


@pytest.mark.parametrize("command, words", [
    ("echo 'error: no devices' >&2; exit 1", ": error: no devices"),
    ("echo 'sh: memtraced:' not found", "sh: memtraced: not found"),
    ("exit 3", "status 3"),
    ("yes", "64 KiB"),
    ("cat", "terminal"),
    ("echo '^C^@^@E'", "terminal"),
    (r"printf '\211MTRACE\r\n\1'", "terminal"),
])
def test_a_command_that_fails_is_explained(command, words):
    done = record("--connect-command", command)
    assert done.returncode == 2 and words in done.stderr.split(command)[-1]
    assert not Path("out").exists()


@pytest.fixture
def ssh(tmp_path, monkeypatch):
    """Stands in for ssh: it saves its arguments, and fails."""
    Path("ssh").write_text('#!/bin/sh\nprintf "%s\\n" "$@" >arguments; echo denied >&2; exit 255')
    Path("ssh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")


@pytest.mark.parametrize("address, arguments", [
    ("board", "-T board"), ("root@board:2222/", "-T -l root -p 2222 board"),
    ("a@b@[fe80::1%eth0]:22", "-T -l a@b -p 22 fe80::1%eth0"),
])
def test_ssh_gets_the_address(ssh, address, arguments):
    assert record("--connect", f"ssh://{address}").stderr.endswith(": denied\n")
    *words, command = Path("arguments").read_text().splitlines()
    assert words == arguments.split() and command.endswith("memtraced --stdio'")


@pytest.mark.parametrize("address", [
    "ssh://-oProxyCommand=x", "ssh://-l@board", "ssh://me@-F", "ssh://`id`", "ssh://a;b@board",
    "ssh://a b", "ssh://", "ssh://@board", "ssh://board:99999", "ssh://board/path", "|ssh",
])
def test_a_name_never_becomes_an_option_or_a_command(ssh, address):
    assert record("--connect", address).returncode == 2
    assert not Path("arguments").exists()


def test_ctrl_c_leaves_the_command_running_until_the_totals_have_come(device):
    command = f"trap 'touch interrupted' INT; socat - TCP:{device.address}"
    process = subprocess.Popen([MEMVIEW, "record", "-o", "out", "--connect-command", command],
                               start_new_session=True)
    wait_until(lambda: Path("out").exists() and Path("out").stat().st_size, "the recording")
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(60) == 0 and not Path("interrupted").exists()
