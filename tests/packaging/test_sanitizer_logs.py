"""What the sanitizers write fails the tests if it is a finding, and only then."""

import subprocess

import pytest

from project import TOP, run

KILLED_AT_EXIT = "==memtraced==11163==Unable to get registers from thread 11162.\n"


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    program = tmp_path_factory.mktemp("faulty") / "faults"
    run("clang", "-fsanitize=address,undefined", "-o", program, TOP / "tests/programs/faults.c")
    return program


def log_of(faulty, fault, folder, with_name=1):
    options = f"log_path={folder}/report:log_exe_name={with_name}:symbolize=0"
    subprocess.run([faulty, fault], env={"ASAN_OPTIONS": options, "UBSAN_OPTIONS": options})
    [log] = folder.iterdir()
    return log


def check(folder):
    return subprocess.run([TOP / "scripts/check-sanitizer-logs", folder], capture_output=True,
                          text=True)


@pytest.mark.parametrize("fault, finding", [("leak", "detected memory leaks"),
                                            ("overrun", "heap-buffer-overflow"),
                                            ("overflow", "signed integer overflow")])
def test_a_finding_fails_even_after_a_notice(faulty, tmp_path, fault, finding):
    log = log_of(faulty, fault, tmp_path)
    log.write_text(KILLED_AT_EXIT + log.read_text())
    done = check(tmp_path)
    assert done.returncode == 1 and finding in done.stdout


@pytest.mark.parametrize("with_name", [0, 1])
def test_a_notice_as_the_sanitizer_writes_it_is_no_finding(faulty, tmp_path, with_name):
    assert "swapcontext" in log_of(faulty, "switch", tmp_path, with_name).read_text()
    done = check(tmp_path)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize("text", [KILLED_AT_EXIT, ""])
def test_a_process_that_was_killed_as_it_exited_is_no_finding(tmp_path, text):
    (tmp_path / "report.11162").write_text(text)
    done = check(tmp_path)
    assert (done.returncode, done.stdout) == (0, "")


def test_only_a_folder_that_exists_can_be_clean(tmp_path):
    assert check(tmp_path).returncode == 0
    assert check(tmp_path / "missing").returncode == 1
