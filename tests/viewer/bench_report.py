"""Times `memview report` beside heaptrack_print on each workload, and on longer captures."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import BUILD
from harness.workloads import NAMES, workload

REPEATS = 3
MEMORY_BYTES = 4 << 30


def limit_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))


def run(command: list[str | Path], env: dict[str, str], stdin: str = "") -> tuple[float, float]:
    """CPU seconds and peak MiB. GNU time measures, since a child of ours would inherit our peak."""
    with tempfile.NamedTemporaryFile("r") as figures:
        done = subprocess.run(
            ["time", "-o", figures.name, "-f", "%U %S %M", "timeout", "600", *command], env=env,
            input=stdin, text=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
            preexec_fn=limit_memory)
        if "bad_alloc" in done.stderr:
            raise RuntimeError(f"{command[0]} ran out of memory")
        if done.returncode:
            raise RuntimeError(f"{command[0]} failed: {done.stderr.strip()[-200:]}")
        user, system, kib = map(float, figures.read().split())
    return user + system, kib / 1024


def best(command: list[str | Path], env: dict[str, str]) -> tuple[float, float]:
    return min(run(command, env) for _ in range(REPEATS))


def compare(name: str, folder: Path, env: dict[str, str]) -> str:
    work = workload(name)
    run([BUILD / "memtraced", "run", "-o", folder / name, "--", *work.command], env | work.env,
        work.stdin)
    seconds, mib = best([BUILD / "memview", "report", folder / name], env)
    ours = f"| {name} | {seconds:.2f} s, {mib:.0f} MiB"
    try:
        run(["heaptrack", "--output", folder / f"peer-{name}", *work.command], env | work.env,
            work.stdin)
        peer_seconds, peer_mib = best(["heaptrack_print", *folder.glob(f"peer-{name}*")], env)
    except RuntimeError as error:
        print(error, file=sys.stderr)
        return f"{ours} | failed | |"
    return f"{ours} | {peer_seconds:.2f} s, {peer_mib:.0f} MiB | {peer_seconds / seconds:.1f} |"


def time_length(millions: int, folder: Path, env: dict[str, str]) -> float:
    path = folder / "synthetic"
    run([BUILD / "tests/viewer/bench-capture", "write", path, str(millions), "10000", "10000"], env)
    seconds, mib = best([BUILD / "memview", "report", path], env)
    print(f"{millions} million events: {seconds:.2f} s, {mib:.0f} MiB")
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="memtrace-bench-") as name:
        folder = Path(name)
        env = {"PATH": os.environ["PATH"], "HOME": name}
        print("| Workload | `memview report` | `heaptrack_print` | Times as fast |")
        print("|---|--:|--:|--:|")
        for program in sys.argv[1:] or NAMES:
            print(compare(program, folder, env), flush=True)
        if not sys.argv[1:]:
            print()
            short, long = time_length(10, folder, env), time_length(100, folder, env)
            print(f"Ten times the events take {long / short:.1f} times as long")


if __name__ == "__main__":
    main()
