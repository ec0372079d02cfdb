"""Builds the sample once, and keeps these tests from the user's settings and servers."""

import os

import pytest
from sample import Sample, build_for_device


@pytest.fixture(autouse=True)
def own_settings(tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch) -> None:
    for name in [name for name in os.environ if name.startswith(("MEMTRACE_", "DEBUGINFOD_"))]:
        monkeypatch.delenv(name)
    for name in "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "MEMTRACE_STATE", "DEBUGINFOD_CACHE_PATH":
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp(name)))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.setenv("TZ", "UTC")


@pytest.fixture(scope="session")
def app(tmp_path_factory: pytest.TempPathFactory) -> Sample:
    return build_for_device(tmp_path_factory.mktemp("app"))
