"""Usage: tidy.py FILE... -- COMPILER-FLAG...

Runs clang-tidy on C files, with the findings of one run for each file, in less time.

Most checks walk every header, which for GLib and GTK is nearly all of their time, so they run on
batches of files that are joined into one. A batch can only pass: if it reports anything, be it a
finding or a clash between two of its files, it is halved, until a file is checked on its own.

The analyzer looks only at a file's own functions, so it gets each file as it is, and that also
finds a missing include. The largest library header that a file includes is precompiled for it.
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
LARGE_HEADERS = ("gtk/gtk.h", "gio/gio.h", "glib.h")  # Each includes the next.
ALL_BUT_ANALYZER = "--checks=-clang-analyzer-*"

# These rely on the layout that clang-format gives. A name that they miss only costs time.
DEFINITIONS = [re.compile(pattern, re.MULTILINE) for pattern in (
    r"^(?:__attribute__.*?\)\) )?[a-zA-Z][\w *]*?\b(\w+)(?:[(\[;]| [={])",
    r"^typedef [^(\n]*\(\*(\w+)\)",
    r"^(?:\}|typedef .*\}) \*?(\w+)",
    r"^#define (\w+)",
)]
ENUMERATION = re.compile(r"^(?:typedef )?enum\b[^{;(]*\{(.*?)\}", re.MULTILINE | re.DOTALL)
START = re.compile(r"^int (main|LLVMFuzzerTestOneInput)\(", re.MULTILINE)
NO_NAME = re.compile(r"G_DEFINE_\w+|struct|enum|union")


def names_in(text: str) -> set[str]:
    """What a file defines outside its functions."""
    names = {name for pattern in DEFINITIONS for name in pattern.findall(text)}
    for body in ENUMERATION.findall(text):
        names.update(re.findall(r"(?:^|,|\*/)\s*([A-Za-z]\w*)", body))
    if re.search(r"^MAIN\(", text, re.MULTILINE):
        names.add("main")
    return {name for name in names if not NO_NAME.fullmatch(name)}


def text_for_batch(file: Path) -> str:
    """With a name of its own for where a program starts, so that a batch can have several."""
    own_name = re.sub(r"\W", "_", f"start_of_{file}")
    return START.sub(f"int {own_name}(", file.read_text())


@functools.cache
def includes_of(file: Path) -> frozenset[str]:
    """Also those of the project's headers, which are named from the top folder."""
    names = re.findall(r'^#include ["<](.*)[">]', file.read_text(), re.MULTILINE)
    return frozenset(names).union(*(includes_of(Path(name)) for name in names
                                    if Path(name).is_file()))


def large_header_of(file: Path) -> str:
    if configures_headers(file.read_text()):
        return ""
    return next((name for name in LARGE_HEADERS if name in includes_of(file)), "")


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
        text = text_for_batch(file)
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
            text = text_for_batch(file)
            macros = re.findall(r"^# *define (\w+)", text, re.MULTILINE)
            print(text, *(f"#undef {name}" for name in macros), sep="\n", file=joined, flush=True)
        return tidy(f"--config={config_of(files[0].parent)}", ALL_BUT_ANALYZER, joined.name, "--",
                    *flags, *(f"-iquote{file.parent}" for file in files))


def precompile(header: str, flags: list[str], folder: Path) -> list[str]:
    """Returns the flags that use it."""
    if not header:
        return flags
    source = folder / f"all-of-{Path(header).name}"
    source.write_text(f"#include <{header}>\n")
    subprocess.run(["clang", *flags, source, "-o", f"{source}.pch"], check=True)
    return ["-include-pch", f"{source}.pch", *flags]


def analyze(files: list[Path], flags: list[str]) -> str:
    """In a run of several files, the checks of va_list work only for the first."""
    alone = [file for file in files if re.search(r"\bva_", file.read_text())]
    rest = [file for file in files if file not in alone]
    reports = [tidy(ANALYZER_ALONE, file, "--", *flags) for file in alone]
    if rest:
        reports.append(tidy(f"{ANALYZER_ALONE},-clang-analyzer-valist.*", *rest, "--", *flags))
    return "".join(reports)


def check(files: list[Path], flags_by_header: dict[str, list[str]]) -> str:
    flags = flags_by_header[""]
    if len(files) == 1:
        return tidy(*files, "--", *flags)
    if tidy_joined(files, flags):
        half = len(files) // 2
        return check(files[:half], flags_by_header) + check(files[half:], flags_by_header)
    return "".join(analyze([file for file in files if large_header_of(file) == header], its_flags)
                   for header, its_flags in flags_by_header.items())


def main(arguments: list[str]) -> int:
    dashes = arguments.index("--")
    files, flags = [Path(name) for name in arguments[:dashes]], arguments[dashes + 1:]
    with (tempfile.TemporaryDirectory() as folder,
          ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool):
        flags_by_header = {header: precompile(header, flags, Path(folder))
                           for header in {"", *map(large_header_of, files)}}
        reports = "".join(pool.map(lambda batch: check(batch, flags_by_header),
                                   split_into_batches(files)))
    print(reports, end="")
    return 1 if reports else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
