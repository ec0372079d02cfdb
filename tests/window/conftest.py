"""A display, windows on it, and settings that are not the user's."""

import os
from pathlib import Path
from typing import Callable, Iterator

import pytest

from harness.local import LocalMachine
from harness.paths import Word
from harness.target import Target
from harness.toolchain import toolchain

from desktop import Desktop, Window


@pytest.fixture(scope="session", autouse=True)
def display() -> Iterator[None]:
    desktop = Desktop()
    yield
    desktop.close()


@pytest.fixture(autouse=True)
def own_settings(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    for name in [name for name in os.environ if name.startswith("MEMTRACE_")]:
        monkeypatch.delenv(name)
    for name in "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "MEMTRACE_STATE", "TMPDIR":
        (tmp_path / name).mkdir(mode=0o700)
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    gtk = tmp_path / "XDG_CONFIG_HOME" / "gtk-3.0"
    gtk.mkdir()
    (gtk / "settings.ini").write_text("[Settings]\ngtk-enable-animations=false\n")


@pytest.fixture
def launch() -> Iterator[Callable[..., Window]]:
    windows = []

    def start(*arguments: Word) -> Window:
        windows.append(Window(*arguments))
        return windows[-1]
    yield start
    statuses = [window.close() for window in reversed(windows) if window.process.returncode is None]
    assert not any(statuses)


@pytest.fixture
def native(tmp_path: Path) -> Iterator[Target]:
    machine = LocalMachine()
    machine.enter(tmp_path)
    yield Target("x86_64", toolchain("x86_64"), machine, tmp_path)
    machine.leave(tmp_path)
