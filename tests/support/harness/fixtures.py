"""Runs each test that takes `target` once for every chosen target that it applies to.

A folder's conftest.py imports all of this, which gives pytest the hooks and the fixtures.
"""

import os
import resource
import shutil
import tempfile
import zlib
from pathlib import Path
from typing import Iterator

import pytest

from .board import Board
from .job import Machine
from .local import LocalMachine
from .target import BOARD_PREFIX, Target, kind_of, tags_of
from .toolchain import target_table, toolchain

CHOSEN = os.environ.get("MT_TARGETS", "x86_64").split()
# Among those of these targets that are of one kind, only one runs each test.
SHARING = os.environ.get("MT_SHARING", "").split()
# Adding 1 to this moves every shared test on to the next of the targets that can run it.
ROTATION = int(os.environ.get("MT_ROTATION", "0"))
# With MT_SHARING, a costly test runs in one of so many rotations.
TURNS = 4
# With this, a board with 32-bit programs boots its family's 64-bit kernel.
BOARD_OPTIONS = ["--compat"] if os.environ.get("MT_COMPAT") else []


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "on(*selectors): run only on targets that match one")
    config.addinivalue_line("markers", "not_on(*selectors): do not run on targets that match one")
    config.addinivalue_line("markers", "unshared: run on each target, whatever MT_SHARING says")
    config.addinivalue_line("markers", "costly_on(*selectors): with MT_SHARING, run only now and "
                                       "then on targets that match one")
    config.addinivalue_line("markers", "unsanitized: builds the shim or concerns it alone, so is "
                                       "not run with the sanitized collector")
    config.addinivalue_line("markers", "waits: takes seconds, so is no part of `make check`")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def matches(name: str, selectors: tuple[str, ...]) -> bool:
    """A selector is one or more tags that must all hold: "board", "native glibc", "qemu mips"."""
    known = {"board"}.union(*map(tags_of, target_table()))
    if unknown := set(" ".join(selectors).split()) - known:
        raise pytest.UsageError(f"no target has the tags {sorted(unknown)}")
    return any(set(selector.split()) <= tags_of(name) for selector in selectors)


def suits(item: pytest.Item, name: str) -> bool:
    return (all(matches(name, mark.args) for mark in item.iter_markers("on"))
            and not any(matches(name, mark.args) for mark in item.iter_markers("not_on")))


def falls_to(item: pytest.Item, name: str) -> bool:
    if name not in SHARING or item.get_closest_marker("unshared"):
        return True
    takers = [each for each in SHARING if kind_of(each) == kind_of(name) and suits(item, each)]
    case = item.name.replace(f"[{name}", "[", 1)
    return takers[(zlib.crc32(case.encode()) + ROTATION) % len(takers)] == name


def has_its_turn(item: pytest.Item, name: str) -> bool:
    if not SHARING or not any(matches(name, mark.args) for mark in item.iter_markers("costly_on")):
        return True
    # It keeps its turn for two rotations, so that each board gets it.
    return (zlib.crc32(item.name.split("[")[0].encode()) + ROTATION // 2) % TURNS == 0


def applies(item: pytest.Item) -> bool:
    name = getattr(getattr(item, "callspec", None), "params", {}).get("target")
    if name is None:
        return "x86_64" in CHOSEN
    return suits(item, name) and falls_to(item, name) and has_its_turn(item, name)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "target" in metafunc.fixturenames:
        metafunc.parametrize("target", CHOSEN, indirect=True)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    config.hook.pytest_deselected(items=[item for item in items if not applies(item)])
    items[:] = filter(applies, items)


@pytest.fixture(scope="session")
def boards() -> Iterator[dict[str, Board]]:
    """The boards that were booted so far, by architecture."""
    booted: dict[str, Board] = {}
    yield booted
    for board in booted.values():
        board.switch_off()


@pytest.fixture
def folder(monkeypatch: pytest.MonkeyPatch) -> Iterator[Path]:
    """A new folder that other users can enter, which also takes memview's settings."""
    path = Path(tempfile.mkdtemp(prefix="memtrace-test-"))
    path.chmod(0o755)
    for name in [name for name in os.environ if name.startswith("MEMTRACE_")]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)
    monkeypatch.setenv("MEMTRACE_STATE", str(path / "desktop-state"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(path / "config"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(path / "cache"))
    yield path
    if os.environ.get("MT_KEEP"):
        print(f"kept {path}")
    else:
        shutil.rmtree(path)


@pytest.fixture
def target(request: pytest.FixtureRequest, boards: dict[str, Board],
           folder: Path) -> Iterator[Target]:
    name = request.param
    abi = name.removeprefix(BOARD_PREFIX)
    machines: list[Machine] = [LocalMachine()]
    if kind_of(name) == "board":
        arch = target_table()[abi][3]
        if arch not in boards:
            boards[arch] = Board(arch, *BOARD_OPTIONS)
        machines.append(boards[arch])
    for machine in machines:
        machine.enter(folder)
    yield Target(name, toolchain(abi), machines[-1], folder)
    for machine in machines:
        machine.leave(folder)


@pytest.fixture
def desktop(target: Target) -> Iterator[Target]:
    """This machine, for running memview or a client in the background beside `target`."""
    machine = LocalMachine()
    folder = target.folder / "desktop"
    folder.mkdir()
    machine.enter(folder)
    yield Target("x86_64", toolchain("x86_64"), machine, folder)
    machine.leave(folder)
