"""Against Debian's own server."""

import dataclasses
import os
import shutil
import socket
import subprocess
import urllib.request
from pathlib import Path

import pytest
from elf import run
from harness.job import wait_until
from sample import DEVICE_PATH, EXPECTED, NOTHING, SAMPLES, build


def free_url():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}"


def has_indexed(url, sample):
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        return browser.open(f"{url}/buildid/{sample.module.build_id}/debuginfo", timeout=30).read()
    except OSError:
        return None


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A server's URL, and two programs that dwz has processed, which it has in a package."""
    folder = tmp_path_factory.mktemp("served")
    samples = [build(folder / name, f"gcc -fdebug-prefix-map={SAMPLES}=/usr/src/debug/app {flags}")
               for name, flags in [("one", ""), ("two", "-no-pie")]]
    tree = folder / "tree"
    shutil.copytree(SAMPLES, tree / "usr/src/debug/app")
    run("dwz", "-m", tree / "common", "-M", "/absent/common", *(each.file for each in samples))
    for each in samples:
        each.module = dataclasses.replace(each.module, path=DEVICE_PATH)
        shutil.move(each.file, tree / each.file.parent.name)
    (folder / "pool").mkdir()
    run("tar", "-cf", folder / "pool/app.tar", "-C", tree, ".")
    run("gcc", "-shared", "-fPIC", SAMPLES / "loopback.c", "-o", folder / "loopback.so")
    url = free_url()
    server = subprocess.Popen(
        ["debuginfod", "-p", url.rsplit(":", 1)[1], "-d", folder / "db", "-Z.tar", folder / "pool"],
        env={"PATH": os.environ["PATH"], "LD_PRELOAD": folder / "loopback.so"})
    try:
        wait_until(lambda: has_indexed(url, samples[0]), "debuginfod")
        yield url, samples[0]
    finally:
        server.kill()
        server.wait()


def test_names_the_shared_file_and_sources_are_downloaded(served, monkeypatch):
    url, sample = served
    assert sample.resolve()[1] == NOTHING
    monkeypatch.setenv("DEBUGINFOD_URLS", url)
    warning, found = sample.resolve("--sources")
    assert warning == ""
    for mark, chain in found.items():
        assert [(at.function, Path(at.file).read_text(), at.line) for at in chain] == [
            (at.function, Path(at.file).read_text(), at.line) for at in EXPECTED[mark]]


def test_a_file_that_it_lacks(served, app, monkeypatch):
    monkeypatch.setenv("DEBUGINFOD_URLS", served[0])
    warning, found = app.resolve()
    assert "no such file was found" in warning and found == NOTHING


def test_a_wrong_file_is_turned_down(served, app, monkeypatch):
    monkeypatch.setenv("DEBUGINFOD_URLS", served[0])
    cached = Path(os.environ["DEBUGINFOD_CACHE_PATH"], app.module.build_id, "debuginfo")
    cached.parent.mkdir()
    cached.write_bytes(has_indexed(*served))
    warning, found = app.resolve()
    assert "another build" in warning and found == NOTHING


def test_a_server_that_is_down_is_named(app, monkeypatch):
    monkeypatch.setenv("DEBUGINFOD_URLS", url := free_url())
    assert f"“{url}” gave no file" in app.resolve()[0]
