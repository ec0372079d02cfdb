"""Suppression files, check and diff, on streams that are written by hand."""

import json

import pytest

import stream as s
from commands import report

LEAKS = s.leaks(1, 1, s.leak(s.DIRECT, 0, 2, 1024), s.leak(s.INDIRECT, 1, 5, 512, 0))
HEAP = s.events(1, 10, s.allocate(0, 1024), s.allocate(1, 512))
GROWTH = s.floors(1, 0, 1000, {0: [64 * second for second in range(30)]})
GOOD = s.opening() + HEAP + GROWTH + LEAKS + s.scan(1, 1, 30000)
RULES = "# known\n\nleak:nothing\nleak:absent/app$\n"


@pytest.mark.parametrize("data", [
    RULES.encode(), RULES.rstrip().encode(), RULES.replace("\n", "\r\n").encode("utf-8-sig"),
    RULES.replace("\n", "\r").encode(), RULES.encode("utf-16"), RULES.encode("utf-16-le"),
    ("\ufeff" + RULES).encode("utf-16-be"), RULES.replace("known", "d\xe9j\xe0").encode("cp1252"),
    RULES.replace("leak:", "\t Leak :\xa0").replace("$", "$  # why").encode(),
], ids=range(9))
def test_suppressions_are_read_as_people_save_them(memview, tmp_path, data):
    (tmp_path / "rules").write_bytes(data)
    whole = report(memview, GOOD, "--suppressions", "rules")
    assert [tuple(rule.values()) for rule in whole["suppressions"]] == [
        ("nothing", "rules", 3, 0, 0, 0), ("absent/app$", "rules", 4, 1536, 7, 230400)]
    assert (whole["processes"][0]["leaked_bytes"], whole["processes"][0]["growers"]) == (0, [])


def test_valgrind_entries_hide_leaks_but_not_growth(memview, tmp_path):
    (tmp_path / "rules").write_text(
        "{\n write\n Memcheck:Param\n write(buf)\n ...\n obj:*\n}\nleak:nothing\n"
        "{\n\tknown one\n\tMemcheck:Leak\n\t# why\n\tfun:malloc\n\t...\n\tobj:*/app\n}\n")
    whole = report(memview, GOOD, "--suppressions", "rules")
    assert [tuple(rule.values()) for rule in whole["suppressions"]] == [
        ("nothing", "rules", 8, 0, 0, 0), ("known one", "rules", 9, 1536, 7, 0)]
    assert len(whole["processes"][0]["growers"]) == 1


def test_hiding_an_owner_hides_what_it_holds_and_not_the_reverse(memview, tmp_path):
    data = (s.HEADER + s.segment() + s.sync() + s.module(1, "/absent/owner")
            + s.module(2, "/absent/held") + s.process(1)
            + s.nodes((0, 0, s.MARKER, s.ENTRY), (1, 1, s.TABLE, 1), (1, 2, s.TABLE, 1))
            + s.sites(1, (2, s.HEAP), (3, s.HEAP)) + LEAKS + s.scan(1, 1, 5))
    for pattern, left in ("owner", 0), ("held", 1024):
        (tmp_path / "rules").write_text(f"leak:{pattern}")
        assert report(memview, data, "--suppressions=rules")["processes"][0]["leaked_bytes"] == left


@pytest.mark.parametrize("data, words", [
    (b"leak:a\r\n\r\nrace:b\r\n", "rules:3: a rule is written leak:PATTERN, in “race:b”"),
    (b"#\nleak: # why", "rules:2: the pattern is missing"), (b"\n{\n n\n", "rules:2: the closing"),
    (b"{\nMemcheck:Leak\nfun:f\n}", "rules:3: an entry needs a name and then a kind"),
    (b"{\nn\nMemcheck:Leak\n...\n}", "rules:5: an entry needs"), (b"{ n", "line of its own"),
    (b"{\nn\nMemcheck:Leak\nfn:f\n}", "rules:4: a frame is written"),
    (b"{\nn\nMemcheck:Leak\nmatch-leak-kinds: lost\n}", "rules:4: the kinds are"),
    (b"{\nn\ndrd:CondErr\nfun:f\n{", "rules:5: the entry before this"),
    (b"leak:" + b"x" * 5000, "4,096 bytes"), (b"\x7fELF\x02\0\0", "not UTF-8 or UTF-16"),
    (b"\n" * (1 << 20) + b"#", "1 MiB"), (None, "Could not read “rules”"),
], ids=range(13))
def test_bad_suppressions_are_named(memview, tmp_path, data, words):
    if data:
        (tmp_path / "rules").write_bytes(data)
    assert words in memview("report", "--suppressions", "rules", "file", status=2)


@pytest.mark.parametrize("option, enough, too_little", [
    ("leaked", "1536", "1535"), ("leaked", "1.5k", "1.4K"), ("leaked", "1.5 KiB", "1KB"),
    ("peak", "1,536 bytes", "0"), ("peak", "1M", ".001mb"), ("growth", "225k", "224k/h"),
    ("growth", "64 B/s", "63/s"), ("growth", "5.3M/day", "5.2 MiB per day")])
def test_limits(memview, option, enough, too_little):
    assert "PASS" in memview("check", f"--max-{option}", enough, "file", capture=GOOD + s.END)
    text = memview("check", f"--max-{option}", too_little, "file", capture=GOOD + s.END, status=1)
    assert "FAIL" in text and "app+0x20" in text


@pytest.mark.parametrize("size", ["", "-1", "1,5M", "1x", "1k/h", "nan", "1e3", "99999999999T"])
def test_bad_sizes(memview, size):
    assert "needs a size" in memview("check", f"--max-peak={size}", "file", status=2)


@pytest.mark.parametrize("option, data, words", [
    ("leaked", s.opening() + HEAP + s.END, "no leak scan of app (pid 101)"),
    ("leaked", s.opening() + s.END, "no leak scan has run"),
    ("leaked", GOOD + s.scan(1, 2, 31000, "over budget") + s.END, "over budget"),
    ("leaked", GOOD + s.state(1, 40000, end=3) + s.END, "ran on after its last leak scan"),
    ("leaked", GOOD + s.process(2) + s.sites(2, (3, s.HEAP)) + s.events(2, 30000, s.allocate(0, 1))
     + s.END, "no leak scan of app (pid 102)"),
    ("leaked", GOOD + s.state(1, 30001, end=2) + s.END, "had none at its end"),
    ("growth", s.small_capture(), "10 seconds of history"),
    ("peak", GOOD, "cut off"), ("peak", GOOD + s.END[:-1] + b"?", "damaged"),
    ("peak", GOOD + s.process(1, flags=1) + s.END, "cannot see"),
    ("peak", GOOD + s.state(1, 30000, lost=1) + s.END, "were lost"),
    ("peak", s.HEADER + s.segment() + s.sync() + s.END, "no process"),
], ids=range(12))
def test_check_does_not_pass_what_it_cannot_tell(memview, option, data, words):
    assert words in memview("check", f"--max-{option}=1G", "file", capture=data, status=2)


@pytest.mark.parametrize("count", ["descriptors", "threads"])
def test_counts_that_were_not_recorded_do_not_pass(memview, count):
    option = f"--max-{count}-growth"
    for rate in "0", "10/h", "2 per min":
        assert "not counted" in memview("check", option, rate, "file", capture=GOOD + s.END,
                                        status=2)
    for rate in "", "-1", "1k/h", "5 B/s", "1/x":
        assert "needs a rate" in memview("check", f"{option}={rate}", "file", status=2)


@pytest.mark.parametrize("options, status, words", [
    ("", 1, "FAIL"), ("--only=tool", 0, "PASS"), ("--except=tool --only=*", 1, "FAIL"),
    ("--except=sort", 0, "PASS"), ("--only=t* --only=sort", 1, "FAIL"),
    ("--only=tool --only=srot", 2, "no program “srot”"), ("--except=so", 2, "no program “so”"),
    ("--only=tool --except=tool", 2, "leave no process")])
def test_only_and_except(memview, options, status, words):
    data = (s.opening("sort") + HEAP + LEAKS + s.scan(1, 1, 20) + s.process(2, "tool")
            + s.scan(2, 1, 20) + s.END)
    assert words in memview("check", "--max-leaked=0", *options.split(), "file", capture=data,
                            status=status)


def test_check_needs_a_limit(memview):
    assert "Set a limit" in memview("check", "file", status=2)


def test_diff_lists_changes_by_size(memview, tmp_path):
    def build(*sizes):
        return (s.HEADER + s.segment() + s.sync() + s.process(1)
                + b"".join(s.module(number, f"/absent/lib{name}.so.{sum(sizes)}")
                           for number, name in enumerate("abc", 1))
                + s.nodes((0, 0, s.MARKER, s.ENTRY),
                          *[(1, number, s.TABLE, sum(sizes)) for number in (1, 2, 3)])
                + s.sites(1, (2, s.HEAP), (3, s.HEAP), (4, s.HEAP))
                + s.events(1, 5, *map(s.allocate, range(3), sizes)) + s.END)
    (tmp_path / "old").write_bytes(build(10, 500, 7))
    diff = json.loads(memview("diff", "--json", "old", "file", capture=build(30, 0, 7)))
    assert (diff["metric"], diff["before"], diff["change"]) == ("peak", 517, -480)
    assert [(entry["stack"][0]["module"], entry["change"]) for entry in diff["stacks"]] == [
        ("libb.so.517", -500), ("liba.so.37", 20)]
    assert "No stack differs" in memview("diff", "old", "old")
    assert "old: No leak scan" in memview("diff", "--metric=leaked", "old", "file", status=2)
