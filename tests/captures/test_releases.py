"""A capture that a release has saved opens whole, with the same figures, in every later one.

The files here are never replaced. Each NAME.memtrace has its figures in NAME.json: the folded
stacks of some metrics, and the JSON report, to which later releases may only add fields.
"""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
CAPTURES = sorted(HERE.glob("v*.memtrace"))


def memview(folder, *words):
    return subprocess.check_output(
        [Path(os.environ["MT_BUILD_DIR"], "memview"), *words, "--sysroot", folder], text=True,
        env={"HOME": str(folder), "LC_ALL": "C.UTF-8"})


def cut_to_shape(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: cut_to_shape(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(cut_to_shape, now, then))
    return now


@pytest.mark.parametrize("path", CAPTURES, ids=lambda path: path.stem)
def test_it_gives_the_same_figures(path, tmp_path):
    saved = json.loads(path.with_suffix(".json").read_text())
    report = json.loads(memview(tmp_path, "report", "--json", path))
    assert report["complete"] and cut_to_shape(report, saved["report"]) == saved["report"]
    for metric, stacks in saved["folded"].items():
        folded = memview(tmp_path, "export", "--format=folded", f"--metric={metric}", path)
        assert sorted(folded.splitlines()) == stacks != []


def test_every_version_of_the_format_has_one():
    header = (HERE.parents[1] / "common/format.h").read_text()
    latest, = re.findall(r"MT_STREAM_VERSION = (\d+)", header)
    assert {path.read_bytes()[8] for path in CAPTURES} == set(range(1, int(latest) + 1))
