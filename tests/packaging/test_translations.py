"""Each translation has every message of today's source, with the same placeholders."""

import re

import pytest

from project import TOP, run

LANGUAGES = (TOP / "po/LINGUAS").read_text().split()
FILES = (TOP / "po/POTFILES.in").read_text().split()


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    path = tmp_path_factory.mktemp("po") / "memtrace.pot"
    options = re.findall(r"XGETTEXT_OPTIONS = (.*)", (TOP / "po/Makevars").read_text())[0]
    run("xgettext", *options.split(), "-o", path, *FILES, cwd=TOP)
    return path


def test_every_file_with_a_message_is_listed():
    marked = {str(path.relative_to(TOP)) for path in (TOP / "viewer").rglob("*")
              if path.suffix in (".c", ".h", ".ui") and path.name != "resources.c"
              and re.search(r'\b(N?C?_|ngettext)\(|translatable="yes"', path.read_text())}
    assert marked <= set(FILES)


def test_every_translation_is_listed():
    assert LANGUAGES == sorted(path.stem for path in (TOP / "po").glob("*.po")) != []


@pytest.mark.parametrize("language", LANGUAGES)
def test_it_is_complete_and_its_formats_match(template, tmp_path, language):
    path = TOP / "po" / f"{language}.po"
    run("msgcmp", path, template)
    # Merging takes each message's c-format flag from the source.
    run("msgmerge", "-q", "-N", "-o", tmp_path / "merged.po", path, template)
    run("msgfmt", "--check-format", "--check-domain", "-o", tmp_path / "mo", tmp_path / "merged.po")
