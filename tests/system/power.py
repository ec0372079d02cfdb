"""A board with little memory, a read-only root and a disk, whose power a test can cut."""

import os
import random
import re
import shutil
import subprocess
import time
from pathlib import Path

from harness import Capture, wait_until
from harness.paths import PROGRAMS, SCRIPTS, Word
from harness.toolchain import toolchain

# The least, in steps of 4 MiB, with which Debian's kernel boots and outlives its OOM killer.
MEMORY_MIB = {"armhf": 64, "mipsel": 56}
START = """export MEMTRACE_STATE=/data/memtrace
setsid ./memtraced </dev/null >/dev/null 2>&1 &
until ./memtraced status >/dev/null; do sleep 0.1; done
"""


class SmallBoard:
    def __init__(self, arch: str, folder: Path, source: Path = PROGRAMS / "hoarder.c") -> None:
        self.arch = arch
        self.folder = folder
        tools = toolchain(arch)
        program = tools.compile(source, [], source.stem)
        self.symbols: list[Word] = ["--sysroot", tools.root, "--debug-dir", program.parent]
        (folder / "app").mkdir()
        for path in program, tools.products / "libmemtrace.so", tools.products / "memtraced":
            subprocess.run([f"{tools.triplet}-strip", "-o", folder / "app" / path.name, path],
                           check=True)
        self.disk = folder / "disk"
        subprocess.run(["mkfs.ext4", "-q", self.disk, "8M"], check=True, capture_output=True)

    def run_until(self, script: str, last_words: str, then_seconds: float = 0) -> str:
        """Boots, runs the script until it prints `last_words`, and cuts the power."""
        log = self.folder / "log"
        with open(log, "wb") as output:
            board = subprocess.Popen(
                [SCRIPTS / "boards/board", self.arch, "--memory", str(MEMORY_MIB[self.arch]),
                 "--disk", self.disk, "--add", self.folder / "app", "--timeout", "900", "--",
                 "sh", "-c", f"{script}\nsleep 900"],
                stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        try:
            wait_until(lambda: last_words in log.read_text() or board.poll() is not None,
                       repr(last_words), timeout=900)
            assert board.poll() is None, log.read_text()
            time.sleep(then_seconds)
        finally:
            board.terminate()
            board.wait()
        return log.read_text()

    def snapshots(self) -> list[Capture]:
        """What the next boot would find, oldest first."""
        copy = Path(shutil.copy(self.disk, self.folder / "copy"))
        subprocess.run(["e2fsck", "-p", "-E", "journal_only", copy], capture_output=True)
        shutil.rmtree(self.folder / "memtrace", ignore_errors=True)
        subprocess.run(["debugfs", "-R", "rdump memtrace .", copy], cwd=self.folder, check=True,
                       capture_output=True)
        paths = sorted(self.folder.glob("memtrace/*.memtrace"))
        return [Capture(path, self.symbols) for path in paths]


def check_oom_then_reboot(arch: str, folder: Path) -> None:
    board = SmallBoard(arch, folder)
    # The leak takes some 50 seconds to use up what is left.
    board.run_until(START + """
        rate=$(awk '/MemFree/ { print int($2 / 100) }' /proc/meminfo)
        LD_PRELOAD=/app/libmemtrace.so ./hoarder /run/pid $rate
        until [ -e /data/memtrace/*death* ]; do sleep 2; done
        echo "boost $(cat /proc/sys/vm/watermark_boost_factor)"
        sleep 1; echo killed""", "killed")
    assert "boost 0" in (folder / "log").read_text()
    log = board.run_until(START + """
        ./memtraced dump -o /dev/null
        until [ -e /data/memtrace/0002-*.memtrace ]; do sleep 0.2; done
        ./memtraced status; ./memtraced dump --base64 /data/memtrace/0001-*-death-*
        killall memtraced; while pidof memtraced >/dev/null; do sleep 0.2; done
        echo boost $(cat /proc/sys/vm/watermark_boost_factor) in the end""", "in the end")
    assert "boost 15000" in log
    assert re.search(r"0001-\d+-low-hoarder", log), log
    capture = Capture(folder / "log", board.symbols)
    daemon = capture.process(origin="fork")
    assert (daemon["oom_killed"], daemon["lost_events"]) == (True, 0)
    assert daemon["complete_stack_share"] >= 0.999
    growers = capture.folded("growth")
    assert ";main;remember_session" in max(growers, key=lambda stack: growers[stack])
    report = capture.view("report")
    first = re.search(r"remember_session|cache_route|queue_packet", report)
    assert first and first[0] == "remember_session" and "hoarder.c:" in report, report
    print(report)


def check_power_cuts(arch: str, folder: Path) -> None:
    board = SmallBoard(arch, folder)
    moments = random.Random(arch)
    for run in range(1, int(os.environ.get("MT_POWER_CUTS", "1")) + 1):
        # After the first run, a cut may come before its first snapshot too.
        await_first = "until ls /data/memtrace | grep -q 'memtrace$'; do sleep 0.1; done"
        board.run_until("export MEMTRACE_SNAPSHOT=1ms MEMTRACE_SNAPSHOT_WRITES=100G\n" + START
                        + "LD_PRELOAD=/app/libmemtrace.so ./hoarder /run/pid 100\n"
                        + (f"{await_first}; sleep 1\n" if run == 1 else "") + "echo busy",
                        "busy", moments.uniform(0, 2))
        snapshots = board.snapshots()
        assert snapshots and all(snapshot.report["complete"] for snapshot in snapshots)
