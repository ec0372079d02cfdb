"""Pictures and the HTML report, made with no display."""

import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

import stream
import streams
from tools import export, run

SVG = "{http://www.w3.org/2000/svg}"


def boxes(path):
    return {rect[0].text: rect.attrib for rect in ElementTree.parse(path).iter(SVG + "rect")
            if len(rect)}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.ids, self.links, self.text = [], [], [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        for name, value in attributes:
            self.ids += [value] if name == "id" else []
            self.links += [value] if name.endswith(("href", "src")) else []
            self.links += re.findall(r"url\((.*?)\)", value)

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def write(tmp_path):
    def write(capture):
        (tmp_path / "file").write_bytes(capture)
        return tmp_path / "file"
    return write


@pytest.mark.parametrize("picture", ["", "timeline-"])
def test_svg_and_png_show_the_same(capture, tmp_path, picture):
    png = export(capture, picture + "png", "--width", "800")
    run("rsvg-convert", "-o", tmp_path / "svg.png", export(capture, picture + "svg", "--width=800"))
    width, white = run("identify", "-format", "%w %[fx:mean]", f"png:{png}").split()
    assert width == "800" and float(white) < 0.995
    difference = run("convert", f"png:{png}", tmp_path / "svg.png", "-resize", "10%", "-compose",
                     "difference", "-composite", "-format", "%[fx:mean]", "info:")
    assert float(difference) < (1 - float(white)) / 3


def test_a_box_is_as_wide_as_its_share(write):
    found = boxes(export(write(stream.small_capture()), "svg", "--width", "1040"))
    assert {text.split()[0]: int(box["width"]) for text, box in found.items()} == pytest.approx(
        {"All": 1020, "app+0x10": 1020, "app+0x20": 20, "app+0x30": 1000}, abs=1)


def test_a_deep_stack_is_cut_short(write):
    rows = [(0, 0, stream.MARKER, 0)] + [(i, 1, stream.TABLE, i) for i in range(1, 4000)]
    path = write(stream.HEADER + stream.segment() + stream.sync() + stream.module(1, "/absent/a")
                 + stream.process(1) + stream.nodes(*rows) + stream.sites(1, (4000, stream.HEAP))
                 + stream.events(1, 5, stream.allocate(0, 10)) + stream.END)
    assert len(boxes(export(path, "svg"))) == 128
    run("ms_print", export(path, "massif"))


@pytest.mark.parametrize("form", ["timeline-svg", "timeline-png", "html"])
def test_size_does_not_follow_the_length_of_the_run(write, form):
    short, long = (export(write(streams.sawtooth(seconds)), form).stat().st_size
                   for seconds in (400, 8000))
    assert long < 1.3 * short and long < 400_000


def test_the_report_stands_alone(capture):
    page = Page(export(capture, "html"))
    assert len(set(page.ids)) == len(page.ids)
    assert {link for link in page.links if not link.startswith("data:")} <= {
        "#" + name for name in page.ids}
    assert {"findings", "peak", "live", "allocations", "report"} <= set(page.ids)
    assert "spike (2.9 MiB" in page.text and "sample.cpp:32" in page.text


def test_names_stay_text(write):
    path = write(streams.hostile())
    assert any('<script>alert("x")' in text for text in boxes(export(path, "svg")))
    boxes(export(path, "timeline-svg"))
    page = Page(export(path, "html"))
    assert "script" not in page.tags and '<script>alert("x")</script> id="a" url(#b)' in page.text
