"""From a triplet and a host to a traced program."""

import os
import subprocess

import pytest

from harness import BUILD, SOURCE
from test_symbols import configure_ssh, start_dropbear


@pytest.mark.on("board armhf glibc")
def test_deploy_copies_files_that_run_from_tmp(target):
    lines, port = start_dropbear(target)
    lines = [line for line in lines if "TTY" not in line]
    env = {**os.environ, "PATH": configure_ssh(target.folder, lines), "SSH": f"ssh -p {port}",
           "BUILD": BUILD / "device/deploy"}
    done = subprocess.run([SOURCE / "scripts/deploy", target.toolchain.triplet, "root@router",
                           target.folder / "bin"], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "INTERP" not in target.toolchain.tool("readelf", "-l", env["BUILD"] / "memtraced")
    traced = {"LD_PRELOAD": target.folder / "bin/libmemtrace.so", "MEMTRACE_OUTPUT": "out"}
    assert target.run([target.compile("known.c")], traced).messages == []
    assert target.capture("out").process()["allocations"] == 1115
