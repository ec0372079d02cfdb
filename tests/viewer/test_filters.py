"""Filters, tables, histograms and baselines, on streams that are written by hand."""

import csv
import re
import subprocess
from typing import Any

import pytest

import stream as s
from commands import folded, process_report, report

# a calls b, which calls c and itself; a also calls c. The thread "rx" allocates in a;c.
A, B, C = "app+0xa", "app+0xb", "app+0xc"
CAPTURE = (
    s.HEADER + s.segment() + s.sync() + s.module(1, "/absent/app") + s.process(1)
    + s.record(6, 1, 0, 101, "main", 1) + s.record(6, 1, 1, 102, "rx", 1)
    + s.nodes((0, 0, s.MARKER, s.ENTRY), (1, 1, s.TABLE, 0xa), (2, 1, s.TABLE, 0xb),
              (3, 1, s.TABLE, 0xc), (3, 1, s.TABLE, 0xb), (2, 1, s.TABLE, 0xc))
    + s.table(3, (1, 0, 1, 4 << 1, 0, s.HEAP), (1, 1, 1, 5 << 1, 0, s.HEAP),
              (1, 2, 1, 6 << 1, 1, s.HEAP))
    + s.events(1, 1000, s.allocate(0, 100), s.allocate(1, 20), s.allocate(2, 3))
    + s.sample(1, 1000, 123)
    + s.events(1, 2000, s.allocate(0, 5000), s.allocate(2, 100), s.free(2, 100, 0, True))
    + s.sample(1, 2000, 5123)
    + s.events(1, 3000, s.free(0, 5000, 1000)) + s.sample(1, 3000, 123) + s.END)
ABC, ABB, AC = f"{A};{B};{C}", f"{A};{B};{B}", f"{A};{C}"


@pytest.mark.parametrize("metric, options, expected", [
    ("live", ["--thread", "rx"], {AC: 3}),
    ("live", ["--thread", "101"], {ABC: 100, ABB: 20}),
    ("live", ["--thread", "r*"], {AC: 3}),
    ("live", ["--focus", C], {ABC: 100, AC: 3}),
    ("live", ["--focus", "app"], {ABC: 100, ABB: 20, AC: 3}),
    ("live", ["--focus", C, "--thread", "main"], {ABC: 100}),
    ("live", ["--hide", B], {AC: 103, A: 20}),
    ("live", ["--hide", B, "--hide", A], {C: 103, "[hidden]": 20}),
    ("live", ["--wrapper", B], {A: 120, AC: 3}),
    ("live", ["--at", "2"], {ABC: 5100, ABB: 20, AC: 3}),
    ("live", ["--at", "1.999"], {ABC: 100, ABB: 20, AC: 3}),
    ("live", ["--size", "20..100"], {ABC: 100, ABB: 20}),
    ("live", ["--size", "1k..", "--from", "1.5", "--to", "2.5"], {ABC: 5000}),
    ("peak", ["--size", "100"], {ABC: 100, AC: 100}),
    ("allocations", ["--size", "..99"], {ABB: 1, AC: 1}),
    ("allocated", ["--lifetime", "1s.."], {ABC: 5000}),
    ("temporary", ["--lifetime", "0"], {AC: 1}),
    ("allocated", ["--lifetime", "0..", "--size", "..1k"], {AC: 100}),
], ids=lambda value: " ".join(value) if isinstance(value, list) else "")
def test_filters(memview, metric, options, expected):
    assert folded(memview, metric, *options, capture=CAPTURE) == sorted(
        f"{stack} {value}" for stack, value in expected.items())
    assert table(memview, "--metric", metric, *options)["total"] == sum(expected.values())


def table(memview: Any, *options: str) -> Any:
    return report(memview, CAPTURE, *options)["table"]


def test_filters_change_a_process_s_figures(memview):
    process = process_report(memview, CAPTURE, "--thread", "rx")
    assert (process["allocations"], process["live_bytes"], process["peak_bytes"]) == (2, 3, 103)


def test_a_table_counts_recursion_once(memview):
    rows = table(memview, "--metric", "live")["rows"]
    assert [(row["name"], row["self"], row["total"], row["total_blocks"]) for row in rows] == [
        (C, 103, 103, 2), (B, 20, 120, 2), (A, 0, 123, 3)]
    row, = table(memview, "--metric", "live", "--by", "module")["rows"]
    assert (row["name"], row["self"], row["total"]) == ("app", 123, 123)
    text = memview("report", "--metric", "live", "--limit", "1", "file", capture=CAPTURE)
    assert f"103 B  83.7%        103 B  83.7%            2  {C}" in text and "2 more rows" in text


def test_a_metric_without_a_value_is_not_zero(memview):
    for options in ["leaked"], ["cpu"], ["live", "--lifetime", "0"], ["mapped", "--size", "8"]:
        assert table(memview, "--metric", *options) is None


def test_histograms_agree_with_the_filters(memview):
    whole = report(memview, CAPTURE, "--histograms")
    assert [(row["min"], row["max"], row["blocks"], row["bytes"]) for row in whole["sizes"]] == [
        (2, 3, 1, 3), (16, 31, 1, 20), (64, 127, 2, 200), (4096, 8191, 1, 5000)]
    assert [(row["min"], row["bytes"]) for row in whole["lifetimes_ms"]] == [(0, 100), (512, 5000)]
    assert table(memview, "--metric", "allocated", "--size", "64..127")["total"] == 200
    assert len(report(memview, CAPTURE, "--histograms", "--thread", "rx")["sizes"]) == 2
    assert "64 B to under 128 B            2        200 B  ###" in memview(
        "report", "--histograms", "file", capture=CAPTURE)


def test_a_baseline_is_a_range_or_a_capture(memview, tmp_path):
    options = "--from", "1.5", "--baseline-to", "1.5"
    assert folded(memview, "allocated", *options, capture=CAPTURE) == [
        f"{ABB} 20 0", f"{ABC} 100 5000", f"{AC} 3 100"]
    first = table(memview, "--metric", "allocated", *options)["rows"][0]
    assert (first["name"], first["self"], first["self_baseline"]) == (C, 5100, 103)
    (tmp_path / "old").write_bytes(s.small_capture())
    assert folded(memview, "live", "--baseline", "old", capture=CAPTURE) == ["app 100 123"]


def test_the_timeline_has_the_selection_s_share(memview):
    lines = memview("export", "--format", "csv", "--focus", C, "file", capture=CAPTURE).splitlines()
    rows = {row["seconds"]: (row["heap_bytes"], row["selected_bytes"])
            for row in csv.DictReader(lines)}
    assert [rows[time] for time in ("0.500", "1.500", "2.500")] == [
        ("0", "0"), ("123", "103"), ("5123", "5103")]


@pytest.mark.parametrize("options, words", [
    (["--thread", "tx"], "no thread “tx”"),
    (["--size", "9..3"], "needs a value or a range"),
    (["--size", ".."], "needs a value or a range"),
    (["--lifetime", "soon"], "needs a value or a range"),
    (["--by", "class"], "function, file, module or line"),
    (["--at", "1", "--to", "2"], "does not go with"),
    (["--at", "1", "--metric", "peak"], "goes with"),
    (["--focus", "a", "--focus", "b"], "only once"),
    (["--baseline", "absent"], "Could not read"),
    (["--baseline-to", "1", "--metric", "leaked"], "No leak scan"),
], ids=lambda value: " ".join(value) if isinstance(value, list) else "")
def test_bad_queries(memview, options, words):
    assert words in memview("report", *options, "file", capture=CAPTURE, status=2)


SOURCE = """#include <stdlib.h>
#include <string.h>
void *volatile kept;
__attribute__((noinline)) void *xmalloc(size_t size) { return kept = malloc(size); }
__attribute__((noinline)) void fill(void)
{
\tkept = xmalloc(3000);
\tkept = strdup(getenv("WORD"));
}
int main(void) { fill(); return 0; }
"""


def test_a_real_program_by_line_and_with_its_wrappers_folded(memview, tmp_path, monkeypatch):
    (tmp_path / "fill.c").write_text(SOURCE)
    subprocess.run(["cc", "-g", "-O1", "-o", "fill", "fill.c"], cwd=tmp_path, check=True)
    monkeypatch.setenv("WORD", "eleven long")
    memview("run", "-o", "real", "--", "./fill")
    real = (tmp_path / "real").read_bytes()
    rows = report(memview, real, "--metric", "live", "--by", "line", "--fold-wrappers",
                  "--focus", "main")["table"]["rows"]
    assert [(row["line"], row["self"]) for row in rows[:2]] == [(7, 3000), (8, 12)]

    source = memview("annotate", "fill", "real").splitlines()
    assert "     2.9 KiB      7          kept = xmalloc(3000);" in source
    assert any(line.split()[:3] == ["12", "B", "8"] for line in source)
    code = memview("annotate", "--disassemble", "fill", "real").splitlines()
    call, = [line for line in code if line.startswith("     2.9 KiB")]
    assert "call" in call and call.endswith("<xmalloc>")
    (tmp_path / "fill.c").unlink()
    assert memview("annotate", "fill", "real").splitlines() == code
    assert "No function “drain”" in memview("annotate", "drain", "real", status=2)


@pytest.mark.parametrize("arch, triplet, call, skipped_bytes", [
    ("armhf", "arm-linux-gnueabihf", "bl", 4 + 1), ("aarch64", "aarch64-linux-gnu", "bl", 4),
    ("mips", "mips-linux-gnu", "jal", 8), ("mipsel", "mipsel-linux-gnu", "jal", 8)])
def test_a_device_s_code_is_charged_at_the_call(memview, tmp_path, arch, triplet, call,
                                                skipped_bytes):
    """A return address lies past the call, its delay slot and the Thumb bit."""
    (tmp_path / "fill.c").write_text(SOURCE)
    subprocess.run([f"{triplet}-gcc", "-O1", "-fno-pie", "-no-pie", "-Wl,--build-id=0xabcdef01",
                    "-o", "fill", "fill.c"], cwd=tmp_path, check=True)
    listing = subprocess.check_output([f"{triplet}-objdump", "-d", tmp_path / "fill"], text=True)
    address, = re.findall(rf"(\w+):.*\s{call}\s.*<xmalloc>", listing)
    capture = (s.HEADER + s.segment() + s.sync() + s.process(1)
               + s.record(2, 1, "/fill", bytes.fromhex("abcdef01"), None, None, arch)
               + s.nodes((0, 0, s.MARKER, s.ENTRY),
                         (1, 1, s.TABLE, int(address, 16) + skipped_bytes))
               + s.sites(1, (2, s.HEAP)) + s.events(1, 5, s.allocate(0, 77)) + s.END)
    lines = memview("annotate", "--sysroot", ".", "fill", "file", capture=capture).splitlines()
    charged, = [line.split() for line in lines if line.split()[:2] == ["77", "B"]]
    assert (charged[2], charged[3], charged[-1]) == (address, call, "<xmalloc>")
