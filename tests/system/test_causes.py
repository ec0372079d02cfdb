"""From a real program with several faults to one finding for each, at its own line."""

import shutil
import subprocess

import pytest
from harness.capture import Capture

pytestmark = [pytest.mark.waits, pytest.mark.on("native glibc")]


def test_each_cause_is_one_finding_with_or_without_symbols(target):
    program = shutil.copy(target.compile("causes.cpp"), target.folder)
    # The scan at its exit comes after it has freed the map.
    capture = target.trace([program], {"MEMTRACE_SCAN": "8s"}).check().capture
    findings = [each for each in capture.report["findings"] if each["kind"] != "device"]
    assert [(each["kind"], each["function"]) for each in findings] == [
        ("fragmentation", "fragment_heap()"), ("growth", "make_route()"),
        ("cycle", "pair_peers()"), ("descriptors", "open_sources()")]
    assert all(each["file"].endswith("causes.cpp") for each in findings)
    assert findings[3]["descriptors_per_hour"] == pytest.approx(10 * 3600, rel=0.2)
    text = capture.view("report")
    assert "Held by routes" in text and "The cycle: " in text and len(text.splitlines()) <= 60

    starts = {line.split(" ", 2)[2]: int(line.split()[0], 16) for line in subprocess.check_output(
        ["nm", "--demangle", "--defined-only", program], text=True).splitlines()}
    subprocess.run(["strip", program], check=True)
    nameless = Capture(capture.path).report["findings"]
    first = next(each for each in nameless if each["kind"] == "fragmentation")
    assert first["function"] == f"causes+0x{starts['fragment_heap()']:x}"
