"""Each export is read by the tool that it is for, which must find the figures of `folded`."""

import json
import os
import re

import jsonschema
import pytest

import stream
import streams
from tools import HERE, MEMVIEW, export, folded, pprof, pprof_stacks, report, run, under

METRICS = ["peak", "live", "allocated", "allocations", "temporary"]
FORMATS = ["html", "svg", "png", "timeline-svg", "timeline-png", "folded", "csv", "pprof",
           "callgrind", "massif", "speedscope", "chrome"]


@pytest.fixture
def hostile(tmp_path):
    (tmp_path / "hostile").write_bytes(streams.hostile())
    return tmp_path / "hostile"


@pytest.fixture
def sampled(tmp_path):
    (tmp_path / "sampled").write_bytes(
        stream.opening() + stream.perf_event(1, "cpu", unit="ns", hz=1000)
        + stream.perf_event(2, "page-faults/period=1/")
        + stream.table(16, (1, 0, 3, 0, 1, 0), (1, 1, 4, 0, 1, 0), (1, 2, 4, 0, 2, 0))
        + stream.table(17, (1000, 1, 0, 3, 3000000), (0, 1, 2, 2, 40), (1000, 1, 1, 1, 1000000),
                       (0, 1, 2, 1, 20))
        + stream.table(19, (1, 1, 2, 1000, 0, 1000, 4000000), (2, 0, 2, 1000, 0, 1000, 60))
        + stream.END)
    return tmp_path / "sampled"


def annotate(path, *options):
    """The first column of callgrind_annotate, by function."""
    text = run("callgrind_annotate", "--threshold=100", "--auto=no", "--show-percs=no", *options,
               path, cwd=path.parent)
    total = int(re.search(r"^ *([\d,]+).* PROGRAM TOTALS", text, re.M)[1].replace(",", ""))
    costs = {}
    for value, name in re.findall(r"^ *([\d,]+) [\d,. ]* \S*?:(.*?)(?: \[.*\])?$", text, re.M):
        costs[name] = costs.get(name, 0) + int(value.replace(",", ""))
    return total, costs


def read_speedscope(path, node_modules):
    schema = node_modules / "speedscope/dist/release/file-format-schema.json"
    document = json.loads(path.read_text())
    jsonschema.validate(document, json.loads(schema.read_text()))
    stacks = {}
    for profile in document["profiles"]:
        assert profile["endValue"] == sum(profile["weights"])
        for sample, weight in zip(profile["samples"], profile["weights"], strict=True):
            stack = ";".join(document["shared"]["frames"][index]["name"] for index in sample)
            stacks[stack] = stacks.get(stack, 0) + weight
    return stacks


def read_trace(path, node_modules):
    model = json.loads(run("node", HERE / "read-trace.js", path,
                           env={**os.environ, "NODE_PATH": str(node_modules)}))
    assert model["warnings"] == []
    return model


@pytest.mark.parametrize("metric", METRICS)
def test_pprof_has_every_stack(capture, metric):
    wanted = folded(capture, "--metric", metric)
    assert wanted and pprof_stacks(export(capture, "pprof", "--metric", metric)) == wanted


def test_pprof_has_lines_blocks_and_labels(capture):
    path = export(capture, "pprof", "--metric", "live")
    assert re.search(r"10000B .* inner \S*sample.cpp:14", pprof(path, "-top", "-lines", "-unit=B"))
    assert re.search(r" 10 +[\d.]+% +keep", pprof(path, "-top", "-sample_index=blocks"))
    assert re.search(r"process: .*\n.*: sample", pprof(path, "-tags"))


def test_pprof_subtracts_a_baseline(tmp_path):
    (tmp_path / "file").write_bytes(stream.small_capture())
    path = export(tmp_path / "file", "pprof", "--metric", "allocated", "--to", "1.5",
                  "--baseline-from", "1.5")
    assert pprof_stacks(path) == {"app+0x10;app+0x20": 100, "app+0x10;app+0x30": -5007}


@pytest.mark.parametrize("metric", METRICS)
def test_callgrind_has_own_and_total_costs(capture, metric):
    stacks = folded(capture, "--metric", metric)
    path = export(capture, "callgrind", "--metric", metric)
    total, own = annotate(path)
    assert total == sum(own.values()) == sum(stacks.values())
    totals = annotate(path, "--inclusive=yes")[1]
    for function in "main", "keep", "inner", "descend", "spike", "churn":
        assert totals.get(function, 0) == under(stacks, function), function


def test_callgrind_annotates_the_source(capture):
    text = run("callgrind_annotate", export(capture, "callgrind", "--metric", "live"))
    assert re.search(r"^10,000 .* return malloc\(size\);", text, re.M)


@pytest.mark.parametrize("metric", METRICS)
def test_speedscope_has_every_stack(capture, node_modules, metric):
    path = export(capture, "speedscope", "--metric", metric)
    assert read_speedscope(path, node_modules) == folded(capture, "--metric", metric)


@pytest.mark.parametrize("metric, kind", [("cpu", "cpu/count"),
                                          ("page-faults", "page-faults/period=1//count")])
def test_perf_events_are_exported(sampled, node_modules, metric, kind):
    wanted = folded(sampled, "--metric", metric)
    path = export(sampled, "pprof", "--metric", metric)
    assert wanted and pprof_stacks(path) == wanted and kind in pprof(path, "-raw")
    assert annotate(export(sampled, "callgrind", "--metric", metric))[0] == sum(wanted.values())
    path = export(sampled, "speedscope", "--metric", metric)
    assert read_speedscope(path, node_modules) == wanted
    router = read_trace(export(sampled, "chrome"), node_modules)["processes"]["router"]
    assert any(name.startswith(metric) for name in router["counters"])


def test_massif_has_the_peak_and_the_end(capture):
    figures = report(capture)["processes"][0]
    text = run("ms_print", export(capture, "massif"))
    peak = re.search(r"(\d+) \(peak\)", text)[1]
    rows = dict(re.findall(r"^ *(\d+) +[\d,]+ +([\d,]+) +[\d,]+ +0 +0$", text, re.M))
    heights = [int(value.replace(",", "")) for value in rows.values()]
    assert heights[int(peak)] == max(heights) == figures["peak_bytes"]
    assert heights[-1] == figures["live_bytes"]
    assert 0 not in heights[int(peak):]
    assert re.search(r"\(3,000,000B\) 0x0: spike \(\S*sample.cpp:32\)\n.*3,000,000B.* main", text)


def test_massif_follows_mappings_and_filters(capture, tmp_path):
    (tmp_path / "file").write_bytes(stream.small_capture())
    assert "(4,096B) 0x0: app+0x30" in run("ms_print", export(tmp_path / "file", "massif",
                                                              "--metric", "mapped"))
    text = export(capture, "massif", "--focus", "keep").read_text()
    assert max(map(int, re.findall(r"mem_heap_B=(\d+)", text))) == 10000


def test_trace_has_counters_and_marks(capture, node_modules):
    figures = report(capture)["processes"][0]
    sample = read_trace(export(capture, "chrome"), node_modules)["processes"]["sample"]
    assert (sample["pid"], sample["marks"]) == (figures["pid"], ["warm"])
    assert max(value for _, value in sample["counters"]["heap"]) == figures["peak_bytes"]


def test_trace_keeps_to_the_range(hostile, node_modules):
    model = read_trace(export(hostile, "perfetto", "--from", "1.5", "--to", "2.5"), node_modules)
    counters = next(p["counters"] for p in model["processes"].values() if p["pid"] == 101)
    assert counters == {"heap": [[1500, 100], [2000, 5100]], "mapped": [[1500, 4096]],
                        "rss": [[1500, 9000], [2000, 14000]]}
    assert model["marks"] == []


def test_names_stay_text(hostile, node_modules):
    def same(stacks):
        return {re.sub("&amp.", "", stack): value for stack, value in stacks.items()}

    wanted = same(folded(hostile))
    assert "alert" in pprof(export(hostile, "pprof"), "-top")
    assert same(read_speedscope(export(hostile, "speedscope"), node_modules)) == wanted
    total, own = annotate(export(hostile, "callgrind"))
    assert total == 5100 and any(name.startswith("(1) </title>") for name in own)
    assert "(5,000B) 0x0: (1) </title>" in run("ms_print", export(hostile, "massif"))
    assert read_trace(export(hostile, "chrome"), node_modules)["marks"] == [streams.HOSTILE[:40]]


def test_an_empty_capture_is_still_read(tmp_path, node_modules):
    path = tmp_path / "empty"
    path.write_bytes(stream.HEADER + stream.segment() + stream.sync() + stream.END)
    for form in FORMATS:
        export(path, form)
    assert pprof_stacks(export(path, "pprof")) == {}
    assert read_speedscope(export(path, "speedscope"), node_modules) == {}
    run("ms_print", export(path, "massif"))


@pytest.mark.parametrize("name, form", [
    ("a.pb.gz", "pprof"), ("a.svg", "svg"), ("timeline.png", "timeline-png"), ("a.html", "html"),
    ("a.speedscope.json", "speedscope")])
def test_the_format_follows_the_name(hostile, tmp_path, name, form):
    run(MEMVIEW, "export", "-o", tmp_path / name, hostile)
    assert (tmp_path / name).read_bytes() == export(hostile, form).read_bytes()


@pytest.mark.parametrize("options, message", [
    (["--format", "massif", "--metric", "allocations"], "choose peak, live or mapped"),
    (["--format", "callgrind", "--baseline-to", "2"], "cannot show a baseline"),
    (["--format", "chrome", "--size", "48"], "The timeline has no"),
    (["--format", "svg", "--width", "99999"], "from 300 to 8000"),
    ([], ", ".join(FORMATS))])
def test_what_cannot_be_shown_is_refused(hostile, tmp_path, options, message):
    (tmp_path / "out").write_text("kept")
    assert message in run(MEMVIEW, "export", "-o", tmp_path / "out", *options, hostile, status=2)
    assert (tmp_path / "out").read_text() == "kept"


def test_help_names_every_format():
    assert set(FORMATS) <= set(re.findall(r"[\w-]+", run(MEMVIEW, "export", "--help")))
