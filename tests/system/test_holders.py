"""Who holds the blocks of a real program, in a capture, a snapshot and a pack."""

import json

import pytest

from harness import memview, wait_until
from harness.capture import Capture
from scanning import Running

QUEUE = ("broker.clients.first → Client objects from accept_client → a list from enqueue → "
         "blocks from publish")
RETAINED = "broker.retained → a list from retain → blocks from publish"


@pytest.fixture
def keeper(target):
    return target.compile("keeper.cpp")


def why(capture, function):
    found, = json.loads(capture.view("why", "--json", function))["functions"]
    return found


def shares(capture, function):
    """The percentages of the paths that have any, by their text."""
    holders = why(capture, function)["holders"]
    found = {" → ".join(step["text"] for step in path["steps"]):
             round(100 * path["bytes"] / holders["bytes"]) for path in holders["paths"]}
    return {text: share for text, share in found.items() if share}


@pytest.mark.on("native glibc", "board glibc")
def test_paths_referrers_cycles_and_pins(target, keeper):
    capture = target.trace([keeper], {"MEMTRACE_PAUSE": "60s"}).check().capture
    assert shares(capture, "publish") == {QUEUE: 80, RETAINED: 20}
    holders = why(capture, "publish")["holders"]
    assert [(row["name"], round(row["share"], 1)) for row in holders["referrers"]] == [
        ("enqueue", 0.8), ("retain", 0.2)]
    assert holders["preview_text"] is None
    assert shares(capture, "remember") == {"names → a list from remember": 100}
    cycle = why(capture, "lose_session")["cycle"]
    assert [step["name"] for step in cycle["steps"]] == ["lose_session", "open_connection"]
    assert 45 <= cycle["count"] <= 50
    if capture.process()["rss"]["free_bytes"] is not None:
        assert why(capture, "pin")["pinned_bytes"] > 190 * 15000


@pytest.mark.on("native glibc x86_64")
def test_retained_bytes_and_names_in_a_pack(target, keeper, tmp_path):
    capture = target.trace([keeper], {"MEMTRACE_PREVIEW": "1"}).check().capture
    assert memview("pack", "-o", tmp_path / "pack", capture.path).returncode == 0
    (tmp_path / "nothing").mkdir()
    packed = Capture(tmp_path / "pack", ["--sysroot", tmp_path / "nothing"])
    assert shares(packed, "publish") == {QUEUE: 80, RETAINED: 20}
    holders = why(packed, "publish")["holders"]
    assert holders["preview_text"].startswith("door open")
    assert holders["paths"][0]["steps"][0]["file"].endswith("keeper.cpp")
    # The list of all messages keeps them alive without the queue.
    queue = capture.under("enqueue", "live")
    client = capture.under("accept_client", "live")
    assert capture.under("accept_client", "retained") == client + queue
    assert capture.under("enqueue", "retained") == queue
    assert capture.under("publish", "retained") == capture.under("publish", "live")


@pytest.mark.on("native glibc x86_64")
def test_without_dwarf_a_root_is_named_by_its_symbol(target):
    capture = target.trace([target.compile("keeper.cpp", "-g0", name="bare")]).check().capture
    root = why(capture, "enqueue*")["holders"]["paths"][0]["steps"][0]
    assert root["text"].startswith("broker+0x") and root["file"] is None


@pytest.mark.on("native glibc x86_64")
def test_a_snapshot_has_them(target, desktop, keeper):
    running = Running(target, desktop, [keeper, "wait"])
    running.control("scan")
    running.control("dump", "-o", str(target.folder / "dump"))
    running.job.stop()
    assert shares(target.capture("dump"), "publish") == {QUEUE: 80, RETAINED: 20}


@pytest.mark.on("native glibc x86_64")
def test_merged_processes_add_them_up(target, desktop, keeper):
    script = f"for i in $(seq 36); do {keeper}; done; echo ready; exec sleep 600"
    running = Running(target, desktop, ["sh", "-c", script])

    def find_sum():
        first = json.loads(running.record().view("why", "--json", "publish"))["functions"][0]
        return first if first["pid"] == 0 else None

    found = wait_until(find_sum, "the sum")
    running.job.stop()
    assert found["holders"]["blocks"] >= 2 * 2000 and found["holders"]["blocks"] % 2000 == 0
    assert " → ".join(step["text"] for step in found["holders"]["paths"][0]["steps"]) == QUEUE
