"""One test's view of a machine and an ABI."""

import itertools
import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from .capture import Capture
from .job import Job, Machine, Result, wait_until
from .paths import PROGRAMS, Command, Environment, Word
from .toolchain import Toolchain, foreign_targets, target_table

BOARD_PREFIX = "board-"
PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
INHERITED = ("ASAN_OPTIONS", "UBSAN_OPTIONS")


def kind_of(name: str) -> str:
    if name.startswith(BOARD_PREFIX):
        return "board"
    return "native" if target_table()[name][2] == "-" else "qemu"


def tags_of(name: str) -> set[str]:
    """The words that select a target: its kind, its libc and its architecture. It is also
    "foreign" if that libc is not Debian 12's."""
    abi = name.removeprefix(BOARD_PREFIX)
    return {kind_of(name), target_table()[abi][0].split("-")[0], abi.split("-")[0],
            *["foreign"] * (abi in foreign_targets())}


class Target:
    """Commands run in `folder`, which is new for each test. Paths are the same on every machine."""

    def __init__(self, name: str, toolchain: Toolchain, machine: Machine, folder: Path) -> None:
        self.name = name
        self.kind = kind_of(name)
        self.libc = toolchain.libc
        self.arch = toolchain.arch
        self.toolchain = toolchain
        self.machine = machine
        self.folder = folder
        self.state = folder / "state"
        self._serials = itertools.count(1)
        self._symbol_folders: set[Path] = set()

    @property
    def shim(self) -> Path:
        return self.install(self.toolchain.products / "libmemtrace.so")

    @property
    def memtraced(self) -> Path:
        """It looks for the shim beside itself."""
        return self.install(self.shim.with_name("memtraced"))

    @property
    def emulator(self) -> list[str]:
        """What goes before a program of the target's to run it: nothing except under qemu-user."""
        if self.kind != "qemu":
            return []
        return [str(shutil.which(self.toolchain.emulator)), "-L", str(self.toolchain.root)]

    def stock(self, path: str) -> Path:
        """A file of Debian's for the target, such as /usr/bin/sqlite3."""
        return self.toolchain.root / path.lstrip("/") if self.kind == "qemu" else Path(path)

    def install(self, path: Path) -> Path:
        self.machine.install(path)
        self._symbol_folders.add(path.parent)
        return path

    def compile(self, source: str | Path, *flags: Word, name: str = "") -> Path:
        """Builds a .c or .cpp file of tests/programs, at -O2 -g unless `flags` say otherwise."""
        path = PROGRAMS / source
        if path.suffix == ".cpp" and self.toolchain.is_foreign:
            pytest.skip("there is no C++ library for this libc")
        return self.install(self.toolchain.compile(path, flags, name or path.stem))

    def library(self, source: str | Path, *flags: Word, name: str = "") -> Path:
        """The same for a shared library. To link against it, give its path as a flag."""
        name = name or f"lib{Path(source).stem}.so"
        return self.compile(source, "-shared", "-fPIC", *flags, name=name)

    def read(self, path: str | Path) -> bytes:
        return self.machine.read(self.folder / path)

    def write(self, path: str | Path, data: str | bytes) -> Path:
        self.machine.write(self.folder / path, data.encode() if isinstance(data, str) else data)
        return self.folder / path

    def listen_address(self) -> tuple[str, str]:
        """A free port, as MEMTRACE_LISTEN there and as `memview --connect` here."""
        port = self.machine.free_port()
        return f"{'' if self.kind == 'board' else '127.0.0.1'}:{port}", f"127.0.0.1:{port}"

    def start(self, command: Command, env: Environment | None = None, stdin: str = "") -> Job:
        """Starts a program of the target's in the background. None in `env` removes a variable."""
        variables = self._environment(env or {})
        prefix = self.emulator
        if prefix:
            prefix += self.toolchain.emulator_options
            for name in [name for name in variables if name.startswith("LD_")]:
                prefix += ["-E", f"{name}={variables.pop(name)}"]
        streams = self.folder / f"job-{next(self._serials)}"
        if stdin:
            self.write(streams.with_suffix(".in"), stdin)
        pid = self.machine.spawn([*prefix, *map(str, command)], variables, self.folder, streams)
        return Job(self.machine, pid, streams)

    def start_traced(self, command: Command, env: Environment | None = None,
                     stdin: str = "") -> Job:
        """The same under the shim. It records to a new file, unless `env` sets MEMTRACE_OUTPUT,
        or sets MEMTRACE_LISTEN alone."""
        variables: dict[str, Word | None] = {"LD_PRELOAD": self.shim, **(env or {})}
        if "MEMTRACE_LISTEN" not in variables:
            variables.setdefault("MEMTRACE_OUTPUT", self.folder / f"{next(self._serials)}.memtrace")
        memtraced = self.memtraced
        if self.emulator:
            variables.setdefault("MEMTRACE_COLLECTOR", " ".join([*self.emulator, str(memtraced)]))
        job = self.start(command, variables, stdin)
        if output := variables.get("MEMTRACE_OUTPUT"):
            job.open_capture = lambda: self.capture(str(output))
        return job

    def run(self, command: Command, env: Environment | None = None, stdin: str = "",
            timeout: float = 120) -> Result:
        return self.start(command, env, stdin).wait(timeout)

    def trace(self, command: Command, env: Environment | None = None, stdin: str = "",
              timeout: float = 120) -> Result:
        return self.start_traced(command, env, stdin).wait(timeout)

    def trace_unchanged(self, command: Command, env: Environment | None = None, stdin: str = "",
                        timeout: float = 120) -> Result:
        """Runs plain and traced, and requires the same status, stdout and stderr of both."""
        plain = self.run(command, env, stdin, timeout)
        traced = self.trace(command, env, stdin, timeout)
        assert traced.behaviour == plain.behaviour
        return traced

    def capture(self, name: str | Path, wait: bool = True) -> Capture:
        """Fetches a capture, by default after its collector has let go of it."""
        path = self.folder / name
        if wait:
            wait_until(lambda: not self.machine.is_locked(path), f"the collector to close {path}")
        if self.kind == "board":
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self.machine.read(path))
        return self.open(path)

    def open(self, path: Path) -> Capture:
        """A capture of this target that is already on this machine."""
        return Capture(path, self.symbol_options)

    @property
    def symbol_options(self) -> list[Word]:
        if self.kind == "native":
            is_own = self.name == "x86_64"
            return ["--debug-dir", self.toolchain.libc_debug_folder] if is_own else []
        root = self.toolchain.root
        options: list[Word] = ["--sysroot", root]
        for folder in filter(Path.is_dir, [root / "usr/lib/debug", *sorted(self._symbol_folders)]):
            options += ["--debug-dir", folder]
        return options

    def collector_pid(self, env: Environment | None = None) -> int:
        """The pid in `memtraced status`, for the collector that `env` selects."""
        status = self.run([self.memtraced, "status"], env).check().stdout
        found = re.search(r"\bpid:? +(\d+)", status)
        assert found, status
        return int(found[1])

    def kill(self, pid: int, number: signal.Signals = signal.SIGKILL) -> None:
        self.machine.kill(pid, number)

    def _environment(self, changes: Environment) -> dict[str, str]:
        variables: dict[str, Word | None] = {
            "PATH": PATH,
            "HOME": self.folder,
            "MEMTRACE_STATE": self.state,
            "XDG_CONFIG_HOME": self.folder / "config",
            **{name: os.environ.get(name) for name in INHERITED},
            **changes,
        }
        return {name: str(value) for name, value in variables.items() if value is not None}
