"""Builds and records the sample once, and keeps the tests from the user's settings."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest

from tools import BUILD, HERE, run


@pytest.fixture(scope="session", autouse=True)
def own_settings(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("MEMTRACE_")]:
            patch.delenv(name)
        for name in "DEBUGINFOD_URLS", "DISPLAY", "WAYLAND_DISPLAY", "NO_COLOR", "LANGUAGE":
            patch.delenv(name, raising=False)
        for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "MEMTRACE_STATE",
                     "TMPDIR"):
            patch.setenv(name, str(tmp_path_factory.mktemp(name)))
        patch.setenv("LC_ALL", "C.UTF-8")
        yield


@pytest.fixture(scope="session")
def program(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("sample") / "sample"
    run("g++", "-O1", "-g", "-I", HERE.parent.parent, HERE / "sample.cpp", "-o", path)
    return path


@pytest.fixture(scope="session")
def capture(program: Path) -> Path:
    """Packed, which spares each command the search for symbols."""
    recorded, packed = program.with_name("recorded"), program.with_name("sample.memtrace")
    run(BUILD / "memtraced", "run", "-o", recorded, "--", program)
    run(BUILD / "memview", "pack", "-o", packed, recorded)
    return packed


@pytest.fixture(scope="session")
def node_modules() -> Path:
    folder = BUILD / "tests" / "compiled" / "npm"
    stamp = folder / "installed.json"
    wanted = (HERE / "package.json").read_text()
    if not stamp.exists() or stamp.read_text() != wanted:
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(HERE / "package.json", folder / "package.json")
        run("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", cwd=folder)
        stamp.write_text(wanted)
    return folder / "node_modules"
