"""This machine. The harness adopts orphans, so that even a daemon can be found and ended."""

import contextlib
import ctypes
import fcntl
import os
import select
import signal
import socket
import subprocess
from pathlib import Path
from typing import Collection

from .job import Machine

PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), "cannot become a subreaper")


def children() -> set[int]:
    found = set()
    for entry in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError):
            fields = Path("/proc", entry, "stat").read_bytes().rpartition(b")")[2].split()
            if int(fields[1]) == os.getpid():
                found.add(int(entry))
    return found


def end_descendants(spared: Collection[int] = ()) -> None:
    """Each round makes the next generation our children."""
    while doomed := children().difference(spared):
        for pid in doomed:
            os.kill(pid, signal.SIGKILL)
        for pid in doomed:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(pid, 0)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class LocalMachine(Machine):
    def __init__(self) -> None:
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._older: set[int] = set()

    def spawn(self, words: list[str], env: dict[str, str], cwd: Path, streams: Path) -> int:
        streams.with_suffix(".in").touch()
        with (open(streams.with_suffix(".in"), "rb") as stdin,
              open(streams.with_suffix(".out"), "ab") as stdout,
              open(streams.with_suffix(".err"), "ab") as stderr):
            process = subprocess.Popen(words, env=env, cwd=cwd, stdin=stdin, stdout=stdout,
                                       stderr=stderr, start_new_session=True)
        self._processes[process.pid] = process
        return process.pid

    def wait(self, pid: int, timeout: float) -> int | None:
        process = self._processes[pid]
        if process.returncode is None:
            with open(os.pidfd_open(pid)) as ended:
                select.select([ended], [], [], timeout)
        status = process.poll()
        return 128 - status if status is not None and status < 0 else status

    def kill(self, pid: int, number: signal.Signals) -> None:
        if pid in self._processes:
            self._processes[pid].send_signal(number)
        else:
            os.kill(pid, number)

    def read(self, path: Path) -> bytes:
        return path.read_bytes()

    def write(self, path: Path, data: bytes) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)

    def install(self, path: Path) -> None:
        assert path.exists(), f"{path} is not built"

    def is_locked(self, path: Path) -> bool:
        with open(path, "rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def free_port(self) -> int:
        return free_port()

    def enter(self, folder: Path) -> None:
        adopt_orphans()
        self._older = children()

    def leave(self, folder: Path) -> None:
        for process in self._processes.values():
            process.kill()
            process.wait()
        end_descendants(self._older)
