"""Usage: tidy.py FILE... -- COMPILER-FLAG...

Runs clang-tidy on C files, with the findings of one run for each file, in less time.

The analyzer looks only at a file's own functions, so it runs on each file. The other checks walk
every header as well, which for GLib and GTK is nearly all of their time, so they run on batches
of files that are joined into one. A batch can only pass: if it reports anything, be it a finding
or a clash between two of its files, it is halved, until a file is checked on its own.
"""

import functools
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BATCH_FILES = 24
ANALYZER_ALONE = "--checks=-bugprone-*,-misc-*,-performance-*,-readability-*"
ALL_BUT_ANALYZER = "--checks=-clang-analyzer-*"

# These rely on the layout that clang-format gives. A name that they miss only costs time.
DEFINITIONS = [re.compile(pattern, re.MULTILINE) for pattern in (
    r"^(?:__attribute__.*?\)\) )?[a-zA-Z][\w *]*?\b(\w+)(?:[(\[;]| [={])",
    r"^typedef [^(\n]*\(\*(\w+)\)",
    r"^(?:\}|typedef .*\}) \*?(\w+)",
    r"^#define (\w+)",
)]
ENUMERATION = re.compile(r"^(?:typedef )?enum\b[^{;(]*\{(.*?)\}", re.MULTILINE | re.DOTALL)
NO_NAME = re.compile(r"G_DEFINE_\w+|struct|enum|union")


def names_in(text: str) -> set[str]:
    """What a file defines outside its functions."""
    names = {name for pattern in DEFINITIONS for name in pattern.findall(text)}
    for body in ENUMERATION.findall(text):
        names.update(re.findall(r"(?:^|,|\*/)\s*([A-Za-z]\w*)", body))
    if re.search(r"^MAIN\(", text, re.MULTILINE):
        names.add("main")
    return {name for name in names if not NO_NAME.fullmatch(name)}


def configures_headers(text: str) -> bool:
    """Such a file needs its own copy of the headers."""
    return bool(re.search(r"^#(define|undef) .*^#include ", text, re.MULTILINE | re.DOTALL))


@functools.cache
def config_of(folder: Path) -> str:
    return subprocess.check_output(["clang-tidy", "--dump-config", folder / "any.c", "--"],
                                   text=True)


def split_into_batches(files: list[Path]) -> list[list[Path]]:
    """The files of a batch are of one program, have one configuration, and share no name."""
    batches: list[tuple[object, list[Path], set[str]]] = []
    for file in files:
        text = file.read_text()
        names = names_in(text)
        kind = file if configures_headers(text) else (file.parts[0], config_of(file.parent))
        for their_kind, members, taken in batches:
            if their_kind == kind and len(members) < BATCH_FILES and taken.isdisjoint(names):
                members.append(file)
                taken.update(names)
                break
        else:
            batches.append((kind, [file], names))
    return sorted((members for _, members, _ in batches), key=len, reverse=True)


def tidy(*arguments: str | Path) -> str:
    """Returns what clang-tidy reported, which is empty if all is well."""
    done = subprocess.run(["clang-tidy", "--quiet", *arguments], capture_output=True, text=True,
                          errors="replace")
    if done.returncode == 0:
        return ""
    return f"{done.stdout}{done.stderr}clang-tidy ended with status {done.returncode}\n"


def tidy_joined(files: list[Path], flags: list[str]) -> str:
    with tempfile.NamedTemporaryFile("w", suffix=".c") as joined:
        for file in files:
            text = file.read_text()
            macros = re.findall(r"^# *define (\w+)", text, re.MULTILINE)
            print(text, *(f"#undef {name}" for name in macros), sep="\n", file=joined, flush=True)
        return tidy(f"--config={config_of(files[0].parent)}", ALL_BUT_ANALYZER, joined.name, "--",
                    *flags, *(f"-iquote{file.parent}" for file in files))


def check(files: list[Path], flags: list[str]) -> str:
    if len(files) == 1:
        return tidy(*files, "--", *flags)
    if tidy_joined(files, flags):
        half = len(files) // 2
        return check(files[:half], flags) + check(files[half:], flags)
    # Given several files, the analyzer takes every va_list after the first file's for unset.
    return "".join(tidy(ANALYZER_ALONE, file, "--", *flags) for file in files)


def main(arguments: list[str]) -> int:
    dashes = arguments.index("--")
    batches = split_into_batches([Path(name) for name in arguments[:dashes]])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        reports = "".join(pool.map(lambda files: check(files, arguments[dashes + 1:]), batches))
    print(reports, end="")
    return 1 if reports else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
