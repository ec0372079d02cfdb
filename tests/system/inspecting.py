"""What the tests of inspecting share."""

import itertools
import signal
import time

from attaching import PATIENT
from harness.capture import Capture, Json
from harness.job import Result
from harness.paths import PROGRAMS, Environment, Word
from harness.target import Target

SERIALS = itertools.count()
PEER_LINE = next(number for number, line in
                 enumerate((PROGRAMS / "heaps/elder.c").read_text().splitlines(), 1)
                 if "/* The peer. */" in line)


def try_to_inspect(target: Target, pid: Word, *options: Word,
                   env: Environment | None = None) -> Result:
    return target.run([target.memtraced, "inspect", *options, pid], {**PATIENT, **(env or {})})


def inspect(target: Target, pid: Word, env: Environment | None = None) -> Capture:
    name = f"inspection-{next(SERIALS)}"
    try_to_inspect(target, pid, "-o", name, env=env).check()
    return target.capture(name, wait=False)


def scan_and_detach(target: Target, pid: Word) -> Capture:
    """For a process that was attached with the output "out". A request for a scan that comes just
    after another is passed over, so it asks twice."""
    own = {"MEMTRACE_OUTPUT": "out"}
    for pause in (0.2, 0):
        target.run([target.memtraced, "scan"], own).check()
        time.sleep(pause)
    target.run([target.memtraced, "detach", pid], own).check()
    return target.capture("out")


def has_size(group: Json, size: int) -> bool:
    return bool(group["least_size"] <= size <= group["most_size"])


class Elder:
    """tests/programs/heaps/elder.c, once it has its first peers."""

    def __init__(self, target: Target, peers: int, *words: str, flags: tuple[str, ...] = (),
                 env: Environment | None = None) -> None:
        self.target = target
        self.command: list[Word] = [target.compile("heaps/elder.c", *flags), peers, *words]
        self.job = target.start(self.command, env)
        self.pid = self.job.pid
        self._steps = 0
        self.job.expect("step 0\n")

    def step(self) -> None:
        self._steps += 1
        self.target.kill(self.pid, signal.SIGUSR1)
        self.job.expect(f"step {self._steps}\n")

    def finish(self) -> None:
        done = self.job.stop()
        assert (done.status, done.stderr) == (0, ""), done
