"""`memview serve`, with real collectors, Prometheus and pprof on loopback."""

import datetime
import json
import os
import re
import signal
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request

import pytest

import streams
from fake_collector import FakeCollector
from fleet import KEY, Fleet, fetch, wait_for
from tools import MEMVIEW, pprof, pprof_stacks, report, run, under


@pytest.fixture
def fleet(tmp_path):
    fleet = Fleet(tmp_path)
    yield fleet
    fleet.close()


def start_sample(fleet, program, address):
    job = fleet.trace(address, program, "wait")
    assert job.stdout.readline() == b"ready\n"
    return job


def series(name, device, process="sample"):
    return f'memtrace_{name}{{device="{device}"' + (f',process="{process}"}}' if process else "}")


def status_of(request):
    with pytest.raises(urllib.error.HTTPError) as failure:
        fetch(request)
    return failure.value.code


def test_prometheus_stores_a_hundred_devices(fleet, program, capture, tmp_path):
    for _ in range(100):
        start_sample(fleet, program, fleet.add_device())
    (tmp_path / "devices").write_text("\n".join(fleet.collectors))
    fleet.serve("--devices", tmp_path / "devices", "--interval", "5s")
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [{
        "job_name": "memtrace", "scrape_interval": "2s",
        "static_configs": [{"targets": [fleet.url.removeprefix("http://")]}]}]}))
    address = fleet.reserve_address()
    fleet.start("prometheus", f"--config.file={tmp_path}/prometheus.yml", "--log.level=error",
                f"--storage.tsdb.path={tmp_path}/data", f"--web.listen-address={address}")

    def ask(query):
        try:
            answer = fetch(f"http://{address}/api/v1/query?query={urllib.parse.quote(query)}")
        except OSError:
            return []
        return [float(row["value"][1]) for row in json.loads(answer)["data"]["result"]]

    figures = report(capture)["processes"][0]
    wait_for(lambda: ask("memtrace_allocations_total") == [figures["allocations"]] * 100)
    assert ask("sum(memtrace_up)") == [100]
    assert ask('memtrace_heap_peak_bytes{process="sample"}') == [figures["peak_bytes"]] * 100
    run("promtool", "check", "metrics", input=fetch(fleet.url + "/metrics"))


def test_pprof_fetches_one_device_or_all(fleet, program):
    first, second = fleet.add_device(), fleet.add_device()
    for address in first, second, second:
        start_sample(fleet, program, address)
    fleet.serve("--connect", first, "--connect", second)
    metrics = wait_for(lambda: (found := fleet.metrics()).get(series("processes", first)) and
                       found.get(series("processes", second)) and found)
    url = fleet.url + "/debug/pprof/heap"
    stacks = pprof_stacks(f"{url}?device={second}")
    assert sum(stacks.values()) == metrics[series("heap_bytes", second)]
    assert under(stacks, "keep") == 20000 and under(pprof_stacks(url), "keep") == 30000
    assert ("alloc_objects/count alloc_space/bytes inuse_objects/count inuse_space/bytes"
            in pprof(url, "-raw"))
    assert first in pprof(url, "-tags")


def test_an_exit_lowers_gauges_and_no_counter(fleet, program):
    address = fleet.add_device()
    jobs = [start_sample(fleet, program, address) for _ in range(2)]
    fleet.serve("--interval", "0.2", address)
    before = wait_for(lambda: (found := fleet.metrics())[series("up", address, "")] and found)
    jobs[0].communicate()
    running = series("processes", address)
    after = wait_for(lambda: (found := fleet.metrics())[running] == 1 and found)
    heap, calls = series("heap_bytes", address), series("allocations_total", address)
    assert after[heap] == before[heap] / 2 and after[calls] == before[calls]
    assert under(pprof_stacks(fleet.url + "/debug/pprof/heap"), "keep") == 10000


def test_the_kernel_s_counts_are_served(fleet, program):
    address = fleet.add_device()
    job = start_sample(fleet, program, address)
    fleet.serve("--interval", "0.2", address)
    for name, folder in ("descriptors", "fd"), ("threads", "task"):
        count = len(os.listdir(f"/proc/{job.pid}/{folder}"))
        wait_for(lambda: fleet.metrics().get(series(name, address)) == count)
    assert fleet.metrics()[series("charged_bytes", address)] > 10000


def test_a_device_comes_and_goes(fleet, program, tmp_path):
    address = fleet.reserve_address()
    server = fleet.serve("--interval", "0.1", address)
    down = {series("up", address, ""): 0}
    for _ in range(2):
        wait_for(lambda: fleet.metrics() == down)
        assert status_of(fleet.url + "/debug/pprof/heap") == 503
        fleet.add_device(address)
        start_sample(fleet, program, address)
        wait_for(lambda: fleet.metrics().get(series("processes", address)) == 1)
        fleet.collectors[address].kill()
        fleet.collectors[address].wait()
    server.send_signal(signal.SIGTERM)
    assert server.wait(60) == 0
    assert "answers again" in (tmp_path / "serve.log").read_text()


def test_polls_leave_nothing_behind(fleet):
    address = fleet.add_device()
    server = fleet.serve("--interval", "0.1", address)
    stamp = series("poll_timestamp_seconds", address, "")

    def count_descriptors():
        counts = []
        for _ in range(8):
            last = fleet.metrics().get(stamp)
            wait_for(lambda: fleet.metrics().get(stamp) != last)
            counts.append(len(os.listdir(f"/proc/{server.pid}/fd")))
        return counts

    early = count_descriptors()
    assert min(count_descriptors()) <= max(early)
    assert not [name for name in os.listdir(os.environ["TMPDIR"]) if name.startswith("memview")]


def test_the_list_has_keys_and_a_silent_device_holds_up_no_other(fleet, tmp_path):
    own, wrong, silent = fleet.add_device(key="own"), fleet.add_device(key="other"), FakeCollector()
    (tmp_path / "list").write_text(
        f"\ufeff# lab\r\n{silent.address}\n\n  {own}\town # a\r\n{wrong}")
    server = fleet.serve("--devices", tmp_path / "list")
    wait_for(lambda: fleet.metrics()[series("up", own, "")] == 1)
    wait_for(lambda: wrong in (tmp_path / "serve.log").read_text())
    assert fleet.metrics()[series("up", wrong, "")] == 0
    server.terminate()
    assert server.wait(60) == 0
    silent.close()


@pytest.mark.parametrize("page, shown", [("heap", "inuse_space"), ("allocs", "alloc_space")])
def test_a_profile_has_the_time_of_its_scrape_and_no_duration(fleet, page, shown):
    device = FakeCollector()
    fleet.serve(device.address)
    with device.accept(KEY) as connection:
        connection.sendall(streams.stream.small_capture())
        wait_for(lambda: fleet.metrics()[series("up", device.address, "")])
    device.close()
    url, before = f"{fleet.url}/debug/pprof/{page}", time.time()
    raw = pprof(url, "-raw")
    stamp = re.search(r"^Time: (\S+ [\d:]+)\S* (\S+)", raw, re.M)
    seconds = datetime.datetime.strptime(stamp[1] + stamp[2], "%Y-%m-%d %H:%M:%S%z").timestamp()
    assert int(before) <= seconds <= time.time()
    assert "Duration:" not in raw and f"{shown}/bytes[dflt]" in raw
    assert status_of(url + "?seconds=30") == 400


def test_names_stay_labels(fleet):
    device = FakeCollector()
    fleet.serve(device.address)
    with device.accept(KEY) as connection:
        capture = streams.hostile()
        connection.sendall(capture[:9] + capture[capture.index(streams.stream.segment()):])
        wait_for(lambda: fleet.metrics()[series("up", device.address, "")])
    device.close()
    text = fetch(fleet.url + "/metrics")
    assert b'alert(\\"x\\")' in text
    run("promtool", "check", "metrics", input=text)


def test_it_serves_loopback_and_only_what_it_offers(fleet):
    fleet.serve(fleet.reserve_address())
    assert fleet.url.startswith("http://127.0.0.1:")
    url = fleet.url + "/metrics"
    assert status_of(urllib.request.Request(url, headers={"Host": "rebound.example"})) == 403
    assert fetch(urllib.request.Request(url, headers={"Host": "localhost:1"}))
    assert status_of(urllib.request.Request(url, method="DELETE")) == 405
    assert status_of(fleet.url + "/other") == 404
    assert status_of(fleet.url + "/debug/pprof/heap?device=other") == 404


def test_bad_usage_is_named(fleet, tmp_path):
    device = fleet.reserve_address()
    fleet.serve(device)
    (tmp_path / "list").write_text(f"\n{device} b c\n")
    for arguments, message in [
            ([], "at least one device"), ([device, device], "named twice"),
            (["--devices", tmp_path / "list"], "list:2: "), (["--devices", "/dev/zero"], "1 MiB"),
            (["--interval", "0", device], "at least 0.1"), (["|true"], "--connect-command"),
            (["--listen", "127.0.0.1:99999", device], "--listen needs"),
            (["--listen", fleet.url.removeprefix("http://"), device], "already in use")]:
        assert message in run(MEMVIEW, "serve", *arguments, status=2, stdin=subprocess.DEVNULL)
