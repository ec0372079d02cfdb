"""Two daemons that run for half a minute, side by side, and keep running while they are judged."""

from harness import MEMVIEW, wait_until


def start(target, source, *arguments):
    listen, address = target.listen_address()
    env = {"MEMTRACE_LISTEN": listen, "MEMTRACE_KEY": "none"}
    job = target.start_traced([target.compile(source), *arguments], env)
    wait_until(lambda: target.run([target.memtraced, "status"], env).status == 0, "the collector")
    return job, address


def record(desktop, address, name, *options):
    return desktop.start([MEMVIEW, "record", "--connect", address, "-o", name, *options])


def functions(entry):
    return [frame["function"] for frame in entry["stack"]]


def culprit(entry):
    """The function that serve() called."""
    return functions(entry)[functions(entry).index("serve") - 1]


def test_leaks_are_told_from_innocent_shapes(target, desktop):
    busy, busy_address = start(target, "busy.c", 600)
    router, router_address = start(target, "routerd.c")
    viewers = [record(desktop, busy_address, "early", "--duration", 30)]
    for job in busy, router:
        wait_until(lambda: "half a minute" in job.stdout, "half a minute")
    viewers += [record(desktop, busy_address, "late", "--duration", 0.1),
                record(desktop, router_address, "router", "--duration", 0.1, "--scan")]
    for viewer in viewers:
        viewer.wait().check()

    for name in "early", "late":
        capture = target.open(desktop.folder / name)
        assert len(capture.folded("allocations")) >= 200
        first = capture.process()["growers"][0]
        assert functions(first)[0] == "remember_client", capture.view("report")
        assert abs(first["bytes_per_hour"] / (64 * 3600) - 1) < 0.05

    capture = target.open(desktop.folder / "router")
    process = capture.process(end="running")
    assert {(culprit(grower), grower["kind"]) for grower in process["growers"]} == {
        ("parse_option", "heap"), ("open_session", "heap"), ("read_lease_file", "mapping")}
    (leak,) = process["leaks"]
    assert (culprit(leak), leak["held_blocks"]) == ("parse_option", leak["blocks"])
    assert capture.under("cache_route", "live") > process["live_bytes"] / 2
    assert capture.report["seconds_to_exhaustion"] > 0
