"""Runs memview without a display, on a capture that it finds in its folder as "file"."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import stream

MEMVIEW = os.path.join(os.environ["MT_BUILD_DIR"], "memview")


class Memview:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __call__(self, *arguments: str, capture: bytes = stream.small_capture(), status: int = 0,
                 **options: Any) -> str:
        """What it prints, which for status 2 is the error."""
        (self.folder / "file").write_bytes(capture)
        environment = {**os.environ, "LC_ALL": "C", "DISPLAY": "", "WAYLAND_DISPLAY": "",
                       "GDK_BACKEND": "x11"}
        done = subprocess.run([MEMVIEW, *arguments], cwd=self.folder, capture_output=True,
                              timeout=60, env=environment, **options)
        assert done.returncode == status, done.stderr
        return str((done.stderr if status == 2 else done.stdout).decode())


def report(memview: Memview, capture: bytes, *options: str) -> Any:
    return json.loads(memview("report", "--json", *options, "file", capture=capture))


def process_report(memview: Memview, capture: bytes, *options: str) -> Any:
    return report(memview, capture, *options)["processes"][0]


def folded(memview: Memview, metric: str, *options: str,
           capture: bytes = stream.small_capture()) -> list[str]:
    text = memview("export", "--format", "folded", "--metric", metric, *options, "file",
                   capture=capture)
    return sorted(text.splitlines())
