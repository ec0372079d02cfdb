"""Attaches and detaches at random moments, and kills the collector now and then, also in the middle
of either. The programs check all that they do. MT_ATTACH_ROUNDS and MT_SOAK_SEED set the run."""

import os
import random
import statistics
import time

import pytest

from attaching import PATIENT, detach, expect_fine, pause_ms, start_restless

ROUNDS = int(os.environ.get("MT_ATTACH_ROUNDS", "1000"))
SEED = int(os.environ.get("MT_SOAK_SEED", "1"))
KILLED_SHARE = 0.15


@pytest.mark.on("native", "board")
def test_programs_survive_any_attaching(target):
    chance = random.Random(SEED)
    env = {"MEMTRACE_LISTEN": target.listen_address()[0], **PATIENT}
    jobs = [start_restless(target, mode) for mode in ("crowd", "crowd", "wait", "compute")]
    pauses = {"attach": [], "detach": []}
    kills = 0
    for _ in range(ROUNDS):
        job = chance.choice(jobs)
        for command, kept in pauses.items():
            time.sleep(chance.random() / 30)
            status = target.run([target.memtraced, "status"], env)
            kills_it = status.status == 0 and chance.random() < KILLED_SHARE / 2
            collector = target.collector_pid(env) if kills_it else 0
            asking = target.start([target.memtraced, command, job.pid], env)
            if kills_it:
                time.sleep(chance.random() / 30)
                target.kill(collector)
                kills += 1
            done = asking.wait()
            assert job.running, job.wait()
            if "paused" in done.stdout and done.status == 0:
                kept.append(pause_ms(done))
            elif not kills_it and "is traced already" not in done.stdout:
                assert "it is not attached" in done.stderr and kills, done
    for job in jobs:
        detach(target, job.pid)
        expect_fine(job)
    assert kills and all(len(kept) > ROUNDS * 0.8 for kept in pauses.values())
    print(f"\n{ROUNDS} rounds on {target.name}; the collector was killed {kills} times")
    for command, kept in pauses.items():
        kept.sort()
        print(f"{command}: {len(kept)} pauses, median {statistics.median(kept):.1f} ms, "
              f"99th percentile {kept[len(kept) * 99 // 100]:.1f}, longest {kept[-1]:.1f}")
