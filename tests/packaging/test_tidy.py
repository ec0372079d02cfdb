"""Checking files in batches must report what clang-tidy reports for each file on its own."""

import shutil
import subprocess
import sys

import pytest

from project import TOP

# The check's name, and a file that fails it.
FAULTS = {
    "bugprone-suspicious-semicolon": "void f(int a)\n{\n    if (a);\n        a++;\n}\n",
    "clang-analyzer-core.NullDereference": "int f(void)\n{\n    int *p = 0;\n    return *p;\n}\n",
    # This check looks only at the file that the compiler was given.
    "readability-redundant-preprocessor": "#ifndef A\n#ifndef A\nint f;\n#endif\n#endif\n",
    # In a batch, an earlier file has included the header.
    "clang-diagnostic-error": "size_t f;\n",
}


@pytest.fixture
def tidy(tmp_path):
    shutil.copy(TOP / ".clang-tidy", tmp_path)
    (tmp_path / "program").mkdir()

    def run(*texts):
        names = [f"program/{number}.c" for number in range(len(texts))]
        for name, text in zip(names, texts):
            (tmp_path / name).write_text(text)
        return subprocess.run([sys.executable, TOP / "scripts/tidy.py", *names, "--", "-std=gnu11"],
                              cwd=tmp_path, capture_output=True, text=True, timeout=300)
    return run


@pytest.mark.parametrize("check", FAULTS)
def test_a_fault_is_reported_in_its_file(tidy, check):
    done = tidy("#include <stddef.h>\nint first;\n", FAULTS[check], "int last;\n")
    assert done.returncode == 1
    assert any("program/1.c:" in line and f"[{check}" in line for line in done.stdout.splitlines())


def test_names_that_clash_are_no_fault(tidy):
    define = "#define {0}(type) static type clash\n{0}({1});\n"
    done = tidy(define.format("FIRST", "int"), define.format("SECOND", "char"))
    assert (done.returncode, done.stdout) == (0, "")
