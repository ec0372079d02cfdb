"""The harness's own promises, which every other test leans on."""

import signal

import pytest


def test_streams_and_status_are_kept_apart(target):
    done = target.run([target.compile("echo.c"), 3, "a 'b'\n"], {"WORD": "x y"}, stdin="input")
    assert (done.status, done.stdout, done.stderr) == (3, "a 'b'\nx y\n", "input")


@pytest.mark.not_on("qemu")
def test_background_job_reports_its_signal(target):
    job = target.start(["sh", "-c", "echo ready; exec sleep 100"])
    job.expect("ready")
    assert job.running
    assert job.stop().status == 128 + signal.SIGTERM


@pytest.mark.not_on("qemu")
def test_daemons_end_with_the_test(target):
    pid = int(target.run(["sh", "-c", "setsid sleep 100 & echo $!"]).stdout)
    alive = ["sh", "-c", f"grep -q 'State:.[RSDT]' /proc/{pid}/status"]
    assert target.run(alive).status == 0
    target.machine.leave(target.folder)
    target.machine.enter(target.folder)
    assert target.run(alive).status != 0


@pytest.mark.not_on("qemu")
def test_files_arrive_unchanged(target):
    data = bytes(range(256)) * 1000
    target.run(["cp", target.write("first", data), "second"]).check()
    assert target.read("second") == data


@pytest.mark.on("board mipsel")
def test_the_kernel_stays_clear_of_the_initramfs(target):
    """Moved, it would now and then overwrite that of a small board."""
    assert " 00100000-" in target.run(["grep", "Kernel code", "/proc/iomem"]).check().stdout
