"""Programs, collectors and links are stopped and killed at random for MT_SOAK_SECONDS.

One collector and one program last throughout, and each round adds programs and a viewer to them.
Each round also has a second collector, which writes a file and may be killed.
"""

import collections
import itertools
import os
import random
import signal
import struct
import time
from pathlib import Path
from statistics import median

from harness import MEMVIEW, wait_until
from harness.link import Link

SECONDS = int(os.environ.get("MT_SOAK_SECONDS", 20))
SEED = int(os.environ.get("MT_SOAK_SEED", 1))
FAULTS_PER_ROUND = 5
LEAST_ROUNDS_FOR_MEMORY = 9
KEY = "0123456789abcdef"


class Program:
    serials = itertools.count()

    def __init__(self, target, env):
        self.ledger = target.write(f"ledger-{next(self.serials)}", bytes(32))
        command = [target.compile("soak.c"), self.ledger, target.library("plugin.c")]
        self.job = target.start_traced(command, env)
        self.job.expect("ready")
        self.killed = False

    def calls(self, with_children=False):
        """The least and the most allocations that it can have made so far."""
        begun, finished, *children = struct.unpack("4Q", self.ledger.read_bytes())
        return (finished + children[1], begun + children[0]) if with_children else (finished, begun)

    def kill(self):
        self.killed = True
        self.job.kill()

    def end(self):
        done = self.job.stop()
        assert done.status == (128 + signal.SIGKILL if self.killed else 0), done
        return done


def pause(target, pid, seconds):
    target.kill(pid, signal.SIGSTOP)
    time.sleep(seconds)
    target.kill(pid, signal.SIGCONT)


def break_link(link, how, seconds):
    setattr(link, how, True)
    time.sleep(seconds)
    setattr(link, how, False)


def is_cut_off(capture):
    """Children that came and went while the link was down leave the others' figures whole."""
    return not capture.report["complete"] and not capture.report["missed_processes"]


def judge(capture, processes, counted, least, most, with_children=False):
    """Says how the capture stands to the ledger, and fails if it is wrong without saying so."""
    lost = sum(process["lost_events"] for process in processes)
    assert counted <= most, f"{capture.path} has allocations that never happened"
    if is_cut_off(capture):
        return "marked as cut off"
    if with_children and any(process["untraced_children"] for process in processes):
        return "marked as missing children"
    assert counted + lost >= least, f"{capture.path} misses allocations, and does not say so"
    if lost:
        return "marked as losing events"
    assert not any(process["unmatched_frees"] for process in processes)
    return "exact"


def rss_kib(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmRSS:")[1].split()[0])


class Soak:
    def __init__(self, target):
        self.target = target
        self.random = random.Random(SEED)
        self.verdicts = collections.Counter()
        listen, _ = target.listen_address()
        self.env = {"MEMTRACE_LISTEN": listen, "MEMTRACE_KEY": KEY}
        self.collector = target.start([target.memtraced], self.env)
        wait_until(lambda: target.run([target.memtraced, "status"], self.env).status == 0, "start")
        self.resident = Program(target, self.env)
        self.link = Link(int(listen.split(":")[1]))

    def run_round(self, number):
        target = self.target
        streamed, written = (target.folder / f"{name}-{number}" for name in ("streamed", "written"))
        viewer = target.start([MEMVIEW, "record", "--connect", self.link.address, "--key", KEY,
                               "-o", streamed])
        wait_until(lambda: streamed.exists() and streamed.stat().st_size, "the stream")
        visitor = Program(target, self.env)
        loner = Program(target, {"MEMTRACE_OUTPUT": written})
        self.inject_faults(visitor, loner, target.collector_pid({"MEMTRACE_OUTPUT": written}))

        capture = loner.end().capture
        counted = capture.under("counted_allocate", "allocations")
        least, most = loner.calls(with_children=True)
        self.verdicts[judge(capture, capture.processes, counted, least, most, True)] += 1

        visitor.end()
        self.judge_stream(viewer, streamed, visitor)
        assert self.collector.running and self.resident.job.running
        streamed.unlink()
        written.unlink()

    def inject_faults(self, visitor, loner, file_collector):
        target, programs = self.target, [visitor, loner, self.resident]
        faults = [
            lambda seconds: self.random.choice(programs[:2]).kill(),
            lambda seconds: pause(target, self.random.choice(programs).job.pid, seconds),
            lambda seconds: pause(target, self.collector.pid, seconds),
            lambda seconds: pause(target, file_collector, seconds),
            lambda seconds: target.kill(file_collector),
            lambda seconds: break_link(self.link, "cut", seconds),
            lambda seconds: break_link(self.link, "stalled", seconds),
        ]
        for fault in self.random.choices(faults, [1, 2, 2, 2, 1, 2, 2], k=FAULTS_PER_ROUND):
            time.sleep(self.random.uniform(0, 0.5))
            fault(self.random.choices([0.05, 0.5, 2, 8], [8, 8, 3, 1])[0])

    def judge_stream(self, viewer, path, visitor):
        least = {program: program.calls()[0] for program in (visitor, self.resident)}
        time.sleep(0.3)  # What was on its way before a cut must not pass for the link's return.
        size = path.stat().st_size
        wait_until(lambda: path.stat().st_size > size, "the viewer to connect again")
        viewer.kill(signal.SIGINT)
        viewer.wait().check()
        capture = self.target.open(path)
        assert not is_cut_off(capture), capture.report["notices"]
        for program in least:
            pid = program.job.pid
            counted = capture.under("counted_allocate", "allocations", "--pid", pid)
            self.verdicts[judge(capture, [capture.process(pid=pid)], counted, least[program],
                                program.calls()[1])] += 1


def assert_flat(name, samples):
    """The first third is for caches and the history to fill."""
    third = len(samples) // 3
    before, after = median(samples[third:2 * third]), median(samples[2 * third:])
    assert after <= before * 1.05 + 256, f"{name} grew from {before} to {after} KiB: {samples}"


def test_soak(target):
    soak = Soak(target)
    memory = {"the collector": [], "the program": []}
    start = time.monotonic()
    for number in itertools.count(1):
        soak.run_round(number)
        memory["the collector"].append(rss_kib(soak.collector.pid))
        memory["the program"].append(rss_kib(soak.resident.job.pid))
        elapsed = time.monotonic() - start
        print(f"{elapsed:5.0f} s, round {number}: collector {memory['the collector'][-1]} KiB, "
              f"program {memory['the program'][-1]} KiB, {dict(soak.verdicts)}", flush=True)
        if elapsed >= SECONDS:
            break
    soak.resident.end()
    soak.collector.stop().check()
    soak.link.close()
    assert soak.verdicts["exact"] > 0
    if number >= LEAST_ROUNDS_FOR_MEMORY:
        for name, samples in memory.items():
            assert_flat(name, samples)
