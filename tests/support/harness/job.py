"""A command that was started on a target, and what came of it."""

import abc
import dataclasses
import signal
import time
from pathlib import Path
from typing import Callable, TypeVar

from .capture import Capture

T = TypeVar("T")
MESSAGE_PREFIX = "memtrace: "


def wait_until(condition: Callable[[], T | None], what: str, timeout: float = 60) -> T:
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(pause)
        pause = min(pause * 2, 0.2)
    return value


@dataclasses.dataclass
class Result:
    status: int  # As in a shell: 128 + N after signal N.
    stdout: str
    stderr: str
    open_capture: Callable[[], Capture] | None = dataclasses.field(default=None, repr=False)
    _capture: Capture | None = dataclasses.field(default=None, repr=False)

    @property
    def capture(self) -> Capture:
        """What a traced command recorded, once its collector has let go of the file."""
        assert self.open_capture, "this command did not record to a file"
        self._capture = self._capture or self.open_capture()
        return self._capture

    @property
    def messages(self) -> list[str]:
        """The shim's lines on stderr."""
        return [line for line in self.stderr.splitlines() if line.startswith(MESSAGE_PREFIX)]

    @property
    def behaviour(self) -> tuple[int, str, list[str]]:
        """All that must be the same traced and untraced."""
        own = [line for line in self.stderr.splitlines() if not line.startswith(MESSAGE_PREFIX)]
        return self.status, self.stdout, own

    def check(self) -> "Result":
        assert self.status == 0, self
        return self


class Machine(abc.ABC):
    """Runs commands and holds files. A file has the same path there as here."""

    @abc.abstractmethod
    def spawn(self, words: list[str], env: dict[str, str], cwd: Path, streams: Path) -> int:
        """Starts a session on the files `streams`.in, .out and .err, which it makes if they are
        missing, and returns its pid."""

    @abc.abstractmethod
    def wait(self, pid: int, timeout: float) -> int | None:
        """The exit status, or None if the process still runs after `timeout`."""

    @abc.abstractmethod
    def kill(self, pid: int, number: signal.Signals) -> None: ...

    @abc.abstractmethod
    def read(self, path: Path) -> bytes: ...

    @abc.abstractmethod
    def write(self, path: Path, data: bytes) -> None: ...

    @abc.abstractmethod
    def install(self, path: Path) -> None:
        """Makes a file of this machine, which no longer changes, available there."""

    @abc.abstractmethod
    def is_locked(self, path: Path) -> bool: ...

    @abc.abstractmethod
    def free_port(self) -> int:
        """A TCP port there that 127.0.0.1 reaches here under the same number."""

    @abc.abstractmethod
    def enter(self, folder: Path) -> None:
        """Prepares for a test that works in `folder`."""

    @abc.abstractmethod
    def leave(self, folder: Path) -> None:
        """Ends all that the test started."""


class Job:
    def __init__(self, machine: Machine, pid: int, streams: Path) -> None:
        self.pid = pid
        self.open_capture: Callable[[], Capture] | None = None
        self._machine = machine
        self._streams = streams

    @property
    def stdout(self) -> str:
        """What it has printed so far."""
        return self._machine.read(self._streams.with_suffix(".out")).decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self._machine.read(self._streams.with_suffix(".err")).decode(errors="replace")

    @property
    def running(self) -> bool:
        return self._machine.wait(self.pid, 0) is None

    def expect(self, text: str, timeout: float = 60) -> None:
        """Waits until `text` is on its stdout or stderr."""
        def printed() -> bool:
            was_running = self.running
            output = self.stdout + self.stderr
            assert was_running or text in output, f"ended without {text!r}: {output}"
            return text in output

        wait_until(printed, repr(text), timeout)

    def kill(self, number: signal.Signals = signal.SIGKILL) -> None:
        self._machine.kill(self.pid, number)

    def wait(self, timeout: float = 120) -> Result:
        status = self._machine.wait(self.pid, timeout)
        assert status is not None, f"still runs after {timeout} s: {self.stdout}{self.stderr}"
        return Result(status, self.stdout, self.stderr, self.open_capture)

    def stop(self) -> Result:
        self.kill(signal.SIGTERM)
        return self.wait()
