"""The man pages, --help and the programs agree."""

import re

import pytest

from project import BUILD, TOP, memview_commands, memview_options, run

OPTION = r"^((?:-\w, )?--[a-z0-9-]+)"


def sections(page, macro=".SH"):
    text = re.sub(r"\\f[BIR]|^\.B |\\(?=-)", "", (TOP / "man" / page).read_text(), flags=re.M)
    parts = [part.split("\n", 1) for part in text.split(f"\n{macro} ")[1:]]
    return {title.strip('"'): body.split("\n.SH ")[0] for title, body in parts}


def entries(text, pattern=r"^\S+"):
    return {re.findall(pattern, line)[0] for line in re.findall(r"\.TP\n(.*)", text)}


@pytest.mark.parametrize("page", sorted(path.name for path in (TOP / "man").glob("*.[17]")))
def test_page_is_well_formed(page):
    assert run("mandoc", "-Tlint", "-Wwarning", TOP / "man" / page) == ""


def test_memview_commands():
    assert entries(sections("memview.1")["COMMANDS"]) == set(memview_commands())


@pytest.mark.parametrize("command", ["", *memview_commands()])
def test_memview_options(command):
    listed = set()
    for title, text in sections("memview.1", ".SS").items():
        if {command or "the window", "every command"} & set(title.removeprefix("For ").split(", ")):
            listed |= entries(text, OPTION)
    assert listed == memview_options(*command.split())


def test_memtraced():
    summary, page = run(BUILD / "memtraced", "--help"), sections("memtraced.1")
    assert entries(page["COMMANDS"]) == set(re.findall(r"^ +memtraced ([a-z]+) ", summary, re.M))
    assert entries(page["OPTIONS"], OPTION) == set(re.findall(r"(?:-\w, )?--[a-z][\w-]+", summary))
    source = "".join(path.read_text() for path in (TOP / "collector").rglob("*.c"))
    parsed = re.findall(r'\{ "([\w-]+)", (?:no|required|optional)_argument', source)
    assert set(parsed) - {"started-by-shim"} <= set(re.findall(r"--([\w-]+)", summary)) and parsed


def test_variables():
    settings = (TOP / "common/settings.c").read_text()
    source = settings.split("known_names[] = {")[1].split("}")[0]
    known = {f"MEMTRACE_{name}" for name in re.findall(r'"(\w+)"', source)}
    assert entries(sections("memtrace.7")["ENVIRONMENT"]) == known
    assert known <= set(re.findall(r"MEMTRACE_\w+", (TOP / "docs/options.md").read_text()))
