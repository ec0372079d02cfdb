"""A window that stays connected, through hours of a device's time in a few minutes."""

import re
import statistics
import time
from pathlib import Path

import stream as s
from fake_collector import FakeCollector

HOURS = 12
STEP_TICKS = 60_000
SAMPLE_TICKS = 100
EVENTS_PER_SECOND = 1000


def anonymous_kib(pid):
    found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1])


def test_memory_stays_flat(launch):
    collector = FakeCollector()
    window = launch("--connect", collector.address, "--key", "k", "--no-fetch")
    churn = (s.allocate(1, 64) + s.free(1, 64, 0, True)) * (EVENTS_PER_SECOND // 2)
    steps = HOURS * 3_600_000 // STEP_TICKS
    readings = []
    with collector.accept("k") as link:
        link.sendall(s.opening())
        for step in range(steps):
            for tick in range(step * STEP_TICKS + 1, (step + 1) * STEP_TICKS, 1000):
                samples = (s.sample(1, tick + part, (tick // 1000 + 1) * 16, rss=1 << 20)
                           for part in range(0, 1000, SAMPLE_TICKS))
                link.sendall(s.events(1, tick, s.allocate(0, 16), churn) + b"".join(samples))
            if step % 10 == 0:
                window.press(f"alt+{step // 10 % 6 + 1}")
            time.sleep(0.1)
            readings.append(anonymous_kib(window.process.pid))
        window.press("alt+1")
        window.find(f"Allocations: {HOURS * 3600 * (EVENTS_PER_SECOND // 2 + 1):,}", "button")
    collector.close()
    first, second, last = (statistics.median(readings[part * steps // 3:(part + 1) * steps // 3])
                           for part in range(3))
    print(f"\nMedian anonymous RSS by thirds: {first:.0f}, {second:.0f} and {last:.0f} KiB")
    assert last <= second * 1.05 + 2048
