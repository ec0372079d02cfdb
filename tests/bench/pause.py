"""Prints how long a scan of a million blocks stops a program, under memtrace and LeakSanitizer."""

import statistics
import subprocess
import tempfile
from pathlib import Path

from harness import BUILD

TOP = Path(__file__).resolve().parents[2]
REPEAT = 7


def build(output: Path, *flags: str) -> Path:
    subprocess.run(["gcc", "-O2", "-pthread", "-D_GNU_SOURCE", f"-I{TOP}", *flags,
                    TOP / "tests/bench/pause.c", "-o", output], check=True)
    return output


def pause_ms(command: list[str | Path], expected: str) -> int:
    done = subprocess.run([*command, BUILD / "memtraced"], check=True, text=True, timeout=120,
                          stdout=subprocess.PIPE, env={"LSAN_OPTIONS": "hard_rss_limit_mb=2048"})
    assert expected in done.stdout, done.stdout
    return int(done.stdout.split()[-1])


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="memtrace-bench-") as name:
        folder = Path(name)
        traced: list[str | Path] = [BUILD / "memtraced", "run", "-o", folder / "capture", "--",
                                    build(folder / "plain")]
        sanitized: list[str | Path] = [build(folder / "sanitized", "-fsanitize=leak")]
        runs = [(pause_ms(traced, " 0 bytes in 0 blocks"), pause_ms(sanitized, ""))
                for _ in range(REPEAT)]
    print(f"| Scanner | Pause in ms, median of {REPEAT} | Range |\n|---|--:|--:|")
    for tool, pauses in zip(["memtrace", "LeakSanitizer"], zip(*runs)):
        print(f"| {tool} | {statistics.median(pauses)} | {min(pauses)}–{max(pauses)} |")


if __name__ == "__main__":
    main()
