"""heaptrack's files open with the figures that heaptrack_print gives."""

import gzip
import re

import pytest

from tools import MEMVIEW, folded, report, run, under

# One stack, main;f, and a shape of 16 bytes.
START = ("v 10400 3\nX app -v\nI 1000 100\ns 4 /app\ns 4 main\ns 1 f\n"
         "i 10 1 2\ni 20 1 3\nt 1 0\nt 2 1\na 10 2\n")
END = "\n# strings: 3\n# ips: 2\n"


@pytest.fixture(scope="module", params=["sample", "sqlite3"])
def recorded(request, program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("heaptrack")
    query = ("create table t as with recursive n(i) as (select 1 union all select i + 1 from n "
             "where i < 20000) select i, hex(i * i) h from n; create index x on t(h)")
    command = [program] if request.param == "sample" else ["sqlite3", ":memory:", query]
    run("heaptrack", "-o", folder / "heaptrack.app.412", *command)
    return next(folder.glob("heaptrack.app.412.*"))


@pytest.fixture
def write(tmp_path):
    def write(text):
        (tmp_path / "file").write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / "file"
    return write


def plain_text(path):
    return run("zstd", "-dcf", path)


@pytest.mark.parametrize("ours, theirs", [
    ("allocations", "allocations"), ("temporary", "temporary"), ("live", "leaked"),
    ("peak", "peak")])
def test_totals_equal_heaptrack_prints(recorded, tmp_path, ours, theirs):
    run("heaptrack_print", "--disable-builtin-suppressions", "--merge-backtraces=0",
        "--flamegraph-cost-type", theirs, "-F", tmp_path / "stacks", "-f", recorded)
    rows = [line.rsplit(" ", 1) for line in (tmp_path / "stacks").read_text().splitlines()]
    stacks = folded(recorded, "--metric", ours)
    assert sum(stacks.values()) == sum(int(value) for _, value in rows) > 0
    for function in "keep", "descend", "spike", "churn", "sqlite3_step":
        assert under(stacks, function) == sum(
            int(value) for stack, value in rows if re.search(rf"(^|;){function}[ ;]", stack))


def test_every_compression_opens(recorded, write):
    wanted, text = folded(recorded), plain_text(recorded).encode()
    half = len(text) // 2
    for data in text, gzip.compress(text), gzip.compress(text[:half]) + gzip.compress(text[half:]):
        assert folded(write(data)) == wanted
    piped = run(MEMVIEW, "export", "--format=folded", "/dev/stdin", input=recorded.read_bytes())
    assert len(piped.splitlines()) == len(wanted)
    assert report(recorded)["complete"] and report(recorded)["processes"][0]["pid"] == 412


@pytest.mark.parametrize("recorded", ["sample"], indirect=True)
def test_names_need_no_files(recorded, write):
    path = write(plain_text(recorded).replace("/sample\n", "/absent\n"))
    assert [value for stack, value in folded(path).items()
            if stack.endswith(";main;keep;inner")] == [10000]
    assert "sample.cpp:32" in run(MEMVIEW, "report", "--full", path)


def test_a_range_has_the_blocks_that_were_born_in_it(write):
    path = write(START + "+ 0\nc 3e8\n+ 0\n+ 0\nc 7d0\n- 0\nc bb8\n" + END)
    assert folded(path, "--metric", "live") == {"main;f": 32}
    assert folded(path, "--metric", "live", "--from", "0.5") == {"main;f": 16}
    assert folded(path, "--metric", "peak", "--to", "0.5") == {"main;f": 16}


def test_growth_is_found(write):
    path = write(START + "".join(f"+ 0\nc {100 * i:x}\n" for i in range(1, 3000)) + END)
    assert folded(path, "--metric", "growth") == {"main;f": pytest.approx(576000, rel=0.03)}


def test_older_versions_have_plain_strings(write):
    old = re.sub(r"^s \w+ ", "s ", START.replace("10400 3", "10100 2"), flags=re.M)
    assert folded(write(old + "+ 0\n" + END)) == {"main;f": 16}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_cut_file_opens(recorded, write, pack):
    data = pack(plain_text(recorded).encode())
    cut = report(write(data[:len(data) * 99 // 100 - 50]))
    assert not cut["complete"]
    assert 0 < cut["processes"][0]["allocations"] <= report(recorded)["processes"][0]["allocations"]


@pytest.mark.parametrize("line", ["+ 1", "- 1", "+ x", "t 3 0", "t 1 3", "i 1 4", "i 1 1 4",
                                  "a 1 3", "c ffffffffffffffff", "+ 1" + "0" * 16,
                                  pytest.param("s " + "1" * 2**20, id="long")])
def test_damage_keeps_what_came_before(write, line):
    path = write(f"{START}+ 0\n{line}\n+ 0\n{END}")
    assert folded(path) == {"main;f": 16}
    assert "left out from line 13 on" in run(MEMVIEW, "report", path)


@pytest.mark.parametrize("text, message", [
    ("v 20000 4\n", "versions 1 to 3"), ("v 10400 3\nx 4 /app\n", "heaptrack_interpret")])
def test_what_cannot_be_read_says_why(write, text, message):
    assert message in run(MEMVIEW, "report", write(text), status=2)
