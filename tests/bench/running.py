"""Runs one workload under one tool, and measures every process that this starts."""

import contextlib
import dataclasses
import functools
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Iterator

from harness import BUILD, MEMVIEW, SOURCE, Capture
from harness.local import end_descendants
from harness.toolchain import toolchain
from harness.workloads import NAMES as STOCK_NAMES
from harness.workloads import Workload
from harness.workloads import workload as stock_workload

NAMES = [*STOCK_NAMES, "perl", "bash", "gawk", "threads", "redis"]
MEMORY_BYTES = 4 << 30
SHIM = str(BUILD / "libmemtrace.so")
REDIS_CLIENT = """until redis-cli -s socket ping; do sleep 0.05; done
    redis-benchmark -s socket -n 200000 -r 50000 -P 32 -t set,get,lpush,lpop,sadd,hset -q
    redis-cli -s socket shutdown nosave"""


@dataclasses.dataclass
class Run:
    cpu_seconds: float
    cut_short: bool = False
    capture_bytes: int = 0
    allocations: int = 0
    report_seconds: float = 0
    report_kib: int = 0


@functools.cache
def build(source: str, *flags: str) -> str:
    return str(toolchain("x86_64").compile(SOURCE / "tests/bench" / source, flags, source[:-2]))


def workload(name: str) -> Workload:
    """"threads" can end in their number."""
    if name.startswith("threads"):
        return Workload([build("workers.c"), name.removeprefix("threads") or "4"])
    if name == "redis":
        return Workload(["redis-server", "--port", "0", "--unixsocket", "socket", "--save", ""])
    return stock_workload(name)


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="memtrace-bench-") as folder:
        try:
            yield Path(folder)
        finally:
            end_descendants()


def under(tool: str, command: list[str]) -> tuple[list[str], dict[str, str]]:
    traced = {"LD_PRELOAD": SHIM, "MEMTRACE_OUTPUT": "capture"}
    prefixes = {"heaptrack": ["heaptrack", "--output", "capture"],
                "massif": ["valgrind", "-q", "--tool=massif", "--massif-out-file=capture"]}
    variables = {
        "memtrace": traced,
        "sampled": {**traced, "MEMTRACE_SAMPLE": "512k"},
        "uncleared": {**traced, "MEMTRACE_ZERO": "0"},
        "forwarding": {"LD_PRELOAD": build("forward.c", "-shared", "-fPIC")},
        "gperftools": {"LD_PRELOAD": "libtcmalloc.so.4", "HEAPPROFILE": "capture"},
        "jemalloc": {"LD_PRELOAD": "libjemalloc.so.2", "MALLOC_CONF":
                     "prof:true,lg_prof_sample:0,prof_final:true,prof_prefix:capture"},
    }
    return [*prefixes.get(tool, []), *command], variables.get(tool, {})


def start(command: list[str], env: dict[str, str], folder: Path, stdin: str = "",
          one_core: bool = False, cpu_limit: int = 600) -> int:
    def set_limits() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_limit, cpu_limit))
        if one_core:
            os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])

    (folder / "input").write_text(stdin)
    with open(folder / "input") as source, open(folder / "errors", "a") as errors:
        process = subprocess.Popen(
            command, env={"PATH": "/usr/bin:/bin", "HOME": str(folder), **env}, cwd=folder,
            stdin=source, stdout=subprocess.DEVNULL, stderr=errors, preexec_fn=set_limits)
    process.returncode = 0  # It is ours to wait for.
    return process.pid


def wait_for_all(main: int, ignored: int = 0) -> tuple[float, int]:
    """Returns the CPU seconds and `main`'s status. Orphans are our children, so they count."""
    seconds, main_status = 0.0, 0
    signal.alarm(900)
    with contextlib.suppress(ChildProcessError):
        while True:
            pid, status, usage = os.wait4(-1, 0)
            seconds += (usage.ru_utime + usage.ru_stime) * (pid != ignored)
            if pid == main:
                main_status = status
                if status:
                    end_descendants()
    signal.alarm(0)
    return seconds, main_status


def time_report(tool: str, folder: Path, run: Run) -> None:
    program = [str(MEMVIEW), "report"] if tool == "memtrace" else ["heaptrack_print"]
    started = time.monotonic()
    # A small parent, since a child's peak RSS starts from its parent's.
    pid = start(["/usr/bin/time", "-f", "%M", "-o", "kib", *program,
                 next(folder.glob("capture*")).name], {}, folder)
    if wait_for_all(pid)[1] == 0:
        run.report_seconds = time.monotonic() - started
        run.report_kib = int((folder / "kib").read_text())


def measure(tool: str, name: str, one_core: bool = False, reports: bool = False,
            cpu_limit: int = 600) -> Run:
    work = workload(name)
    command, env = under(tool, work.command)
    with scratch_folder() as folder:
        client = start(["sh", "-c", REDIS_CLIENT], {}, folder) if name == "redis" else 0
        main = start(command, {**work.env, **env}, folder, work.stdin, one_core, cpu_limit)
        seconds, status = wait_for_all(main, client)
        errors = (folder / "errors").read_text(errors="replace")
        if status == signal.SIGKILL or "bad_alloc" in errors or "cannot allocate" in errors:
            return Run(seconds, cut_short=True)
        if status:
            sys.exit(f"bench: {name} failed with status {status} ({tool}):\n{errors}")
        run = Run(seconds, capture_bytes=sum(p.stat().st_size for p in folder.glob("capture*")))
        if reports and tool in ("memtrace", "heaptrack"):
            time_report(tool, folder, run)
        if tool in ("memtrace", "sampled"):
            report = Capture(folder / "capture").report
            if not report["complete"] or report["lost_events"]:
                sys.exit(f"bench: memtrace lost events of {name}, so its time is void")
            run.allocations = sum(process["allocations"] for process in report["processes"])
        return run
