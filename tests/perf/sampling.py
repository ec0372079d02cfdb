"""Runs the collector with perf events on a target, and speaks to it as a viewer."""

import itertools
import os
import signal
from pathlib import Path
from typing import Callable

import wire
from decoder import Cursor, text
from harness import Job, Result, Target, wait_until
from harness.paths import Command, Environment, Word
from recording import Recording

HERE = Path(__file__).parent
KEY = "the-right-key"
TRACED, PID, SYSTEM = range(3)
COUNT, KEEP = 1, 2


def burn(target: Target, *flags: Word) -> Path:
    return target.compile(HERE / "burn.c", *flags)


def with_tracefs(target: Target) -> list[Word]:
    """Goes before a command. On this machine it leaves the mounts of other processes alone."""
    mount = "mountpoint -q /sys/kernel/tracing || mount -t tracefs nodev /sys/kernel/tracing"
    script = f'{mount}; exec "$@"'
    return [] if target.kind == "board" else ["unshare", "-m", "sh", "-c", script, ""]


def read(target: Target, name: str | Path, *files: Path) -> Recording:
    recording = Recording(target.capture(name).path.read_bytes(), files)
    recording.check_sums()
    return recording


def record(target: Target, options: Command, command: Command, env: Environment | None = None,
           prefix: Command = (), stdin: str = "") -> tuple[Result, Recording]:
    """`memtraced run`, which must succeed. It writes run.memtrace."""
    target.install(target.shim)
    done = target.run([*prefix, target.memtraced, "run", "-o", "run.memtrace", *options, "--",
                       *command], {"MEMTRACE_SCAN": "off", **(env or {})}, stdin, 600).check()
    programs = [word for word in command if isinstance(word, Path) and word.exists()]
    return done, read(target, "run.memtrace", *programs)


def serve_once(job: Job) -> None:
    """Has `burn serve` do one split."""
    job.expect("waiting")
    before = job.stdout.count("waiting")
    job.kill(signal.SIGUSR1)
    wait_until(lambda: job.stdout.count("waiting") > before, "a split")


class Service:
    """A collector in the foreground."""

    def __init__(self, target: Target, *options: Word, env: Environment | None = None,
                 prefix: Command = ()) -> None:
        self.target = target
        listen, self.address = target.listen_address()
        self.env = {"MEMTRACE_LISTEN": listen, "MEMTRACE_KEY": KEY, "MEMTRACE_SCAN": "off"}
        self.job = target.start([*prefix, target.memtraced, *options], {**self.env, **(env or {})})
        self.job.expect("listening")

    def start(self, command: Command, env: Environment | None = None) -> Job:
        job = self.target.start_traced(command, {**self.env, **(env or {})})
        job.expect("waiting")
        return job

    def perf_descriptors(self) -> int:
        folder = f"/proc/{self.job.pid}/fd"
        return self.target.run(["ls", "-l", folder]).stdout.count("perf_event")


class Viewer:
    def __init__(self, service: Service, *files: Path) -> None:
        self.connection = wire.view(service.address, KEY)
        self.recording = Recording(files=files)
        self._ids = itertools.count(1)
        self.read_until(lambda: self.recording.is_synced)

    def read_until(self, condition: Callable[[], object]) -> None:
        while not condition():
            data = self.connection.recv(1 << 16)
            assert data, "the collector hung up"
            self.recording.feed(data)

    def ask(self, kind: int, *fields: int | str) -> tuple[str, list[int]]:
        """Returns the refusal and the ids of the events."""
        request = next(self._ids)
        payload = wire.varint(kind)
        for number, value in enumerate([request, *fields], 1):
            if isinstance(value, str):
                data = os.fsencode(value)
                payload += wire.varint(number << 1 | 1) + wire.varint(len(data)) + data
            else:
                payload += wire.varint(number << 1) + wire.varint(value)
        self.connection.sendall(wire.records_chunk(payload + b"\0"))
        self.read_until(lambda: request in self.recording.answers)
        answer = self.recording.answers[request]
        cursor, ids = Cursor(answer[3] or b""), []
        while cursor:
            ids.append(cursor.number())
        return text(answer, 2), ids

    def start(self, events: str, hz: int = 0, target: int = TRACED, pid: int = 0,
              flags: int = 0) -> tuple[str, list[int]]:
        return self.ask(73, events, hz, target, pid, flags)

    def stop(self, event: int = 0) -> tuple[str, list[int]]:
        return self.ask(74, event)

    def finish(self) -> Recording:
        self.connection.sendall(wire.FINISH)
        self.recording.feed(wire.read_to_end(self.connection))
        self.recording.check_sums()
        return self.recording
