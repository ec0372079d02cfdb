"""What the tests of attaching share."""

import re
import signal

from harness.capture import Capture
from harness.job import Job, Result
from harness.paths import Environment, Word
from harness.target import Target

# An emulated board on a busy machine can take any time.
PATIENT: Environment = {"MEMTRACE_PAUSE": "60s"}


def attach(target: Target, pid: Word, output: str, env: Environment | None = None) -> Result:
    return target.run([target.memtraced, "attach", "-o", output, pid], {**PATIENT, **(env or {})})


def detach(target: Target, pid: Word) -> Result:
    return target.run([target.memtraced, "detach", pid])


def pause_ms(result: Result) -> float:
    found = re.search(r"paused for ([\d.]+) ms", result.check().stdout)
    assert found, result
    return float(found[1])


def start_restless(target: Target, mode: str) -> Job:
    program = target.compile("attach/restless.c", "-pthread", "-ldl", "-lrt")
    job = target.start([program, mode], {"PLUGIN": target.library("plugin.c")})
    job.expect("ready")
    return job


def expect_fine(job: Job) -> None:
    assert job.stop().behaviour == (0, "ready\nfine\n", [])


class Veteran:
    """tests/programs/attach/veteran.c, waiting before its first step that has no +."""

    def __init__(self, target: Target, steps: str, *flags: Word) -> None:
        self.target = target
        program = target.compile("attach/veteran.c", "-pthread", "-ldl", "-lutil", *flags)
        self.job = target.start([program, *steps.split()], {"PLUGIN": target.library("plugin.c")})
        self.pid = self.job.pid
        self._count = 0
        self.job.expect("waiting 0\n")

    def step(self) -> None:
        self._count += 1
        self.target.kill(self.pid, signal.SIGUSR1)
        self.job.expect(f"waiting {self._count}\n")

    def attach(self, output: str = "out", env: Environment | None = None) -> Result:
        return attach(self.target, self.pid, output, env)

    def detach(self, output: str = "out") -> Capture:
        detach(self.target, self.pid).check()
        return self.target.capture(output)

    def finish(self) -> list[str]:
        """Requires a normal end. Returns the lines that its "state" steps have printed."""
        self.target.kill(self.pid, signal.SIGUSR1)
        done = self.job.wait()
        assert (done.status, done.stderr) == (7, ""), done
        return re.findall(r"^state .*", done.stdout, re.M)
