"""What the tests of the leak scan share."""

from typing import Any, Callable

from harness import MEMVIEW
from harness.capture import Capture
from harness.job import Job
from harness.paths import Command, Environment
from harness.target import Target

KEY = "scan-test-key"

# For each shape of tests/programs/leaks/shapes.c, the bytes that each of its functions loses.
LOST: dict[str, dict[str, int]] = {
    "block": {"lose_block": 40},
    "list": {"lose_list": 4800},
    "cycle": {"lose_cycle": 640, "lose_lasso": 712},
    "interior": {},
    "freed": {"lose_with_freed_holder": 80},
    "tls": {},
    "arena": {"lose_with_arena": 112},
    "sealed-arena": {},
    "epoll": {},
    "stack": {},
    "register": {},
    "dead-frame": {"lose_below_stack_pointer": 152},
}
# With no thread stopped, a whole stack counts and registers are not seen.
WITHOUT_STOPPING = [shape for shape in LOST if shape not in ("register", "dead-frame")]


def lost_in(shapes: list[str]) -> dict[str, int]:
    return {function: size for shape in shapes for function, size in LOST[shape].items()}


def leaks_by_function(capture: Capture) -> dict[str, int]:
    """By the innermost frame named lose_*, or by the whole stack if there is none."""
    found: dict[str, int] = {}
    for stack, size in capture.folded("leaked").items():
        name = ([frame for frame in stack.split(";") if frame.startswith("lose_")] or [stack])[-1]
        found[name] = found.get(name, 0) + size
    return found


def expect_leaks(target: Target, run: Callable[[], Capture], shapes: list[str]) -> Capture:
    """Chance hides a block in a few runs of a hundred on 32-bit, and under qemu-user, where the
    dead part of a stack counts. There it has three runs to give the exact answer. No run may call
    anything else leaked."""
    expected = lost_in(shapes)
    is_wide = target.arch in ("x86_64", "aarch64", "mips64", "mips64el")
    for _ in range(1 if is_wide and target.kind != "qemu" else 3):
        capture = run()
        found = leaks_by_function(capture)
        assert all(size <= expected.get(name, 0) for name, size in found.items()), found
        if found == expected:
            return capture
    raise AssertionError(f"{found} is not {expected}")


class Running:
    """A traced program that has said "ready", with a collector that listens."""

    def __init__(self, target: Target, desktop: Target, command: Command,
                 env: Environment | None = None, collector_prefix: Command = (),
                 ready: str = "ready") -> None:
        self.target = target
        self.desktop = desktop
        listen, self.address = target.listen_address()
        self.settings: dict[str, Any] = {"MEMTRACE_LISTEN": listen, "MEMTRACE_KEY": KEY}
        if collector_prefix:
            words = [*collector_prefix, target.memtraced]
            self.settings["MEMTRACE_COLLECTOR"] = " ".join(map(str, words))
        # An emulated board on a busy machine can take any time.
        variables: Environment = {**self.settings, "MEMTRACE_PAUSE": "60s", **(env or {})}
        self.job: Job = target.start_traced(command, variables)
        self.job.expect(ready)
        self._count = 0

    def record(self, *options: str) -> Capture:
        self._count += 1
        path = self.desktop.folder / f"{self._count}.memtrace"
        self.desktop.run([MEMVIEW, "record", "--connect", self.address, "--key", KEY, "-o", path,
                          "--duration", "0.11", *options]).check()
        return self.target.open(path)

    def scan(self) -> Capture:
        return self.record("--scan")

    def control(self, *words: str) -> str:
        """What `memtraced WORDS` prints on the device."""
        return self.target.run([self.target.memtraced, *words], self.settings).check().stdout
