"""Runs memview in each test's folder, and keeps it from the user's settings."""

import os
from pathlib import Path

import pytest

from commands import Memview


@pytest.fixture
def memview(tmp_path: Path) -> Memview:
    return Memview(tmp_path)


@pytest.fixture(autouse=True)
def own_settings(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    for name in [name for name in os.environ if name.startswith("MEMTRACE_")]:
        monkeypatch.delenv(name)
    for name in "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "MEMTRACE_STATE", "TMPDIR":
        (tmp_path / name).mkdir(mode=0o700)
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
