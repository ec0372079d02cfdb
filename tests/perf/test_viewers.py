"""What viewers ask for, what they may, and what a late or slow one gets."""

import os
import shutil
import signal

import pytest

from decoder import COUNTS_ONLY
from harness import wait_until
from recording import weight
from sampling import (COUNT, HERE, KEEP, PID, SYSTEM, Service, Viewer, burn, read, serve_once,
                      with_tracefs)

pytestmark = pytest.mark.on("native glibc")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="the kernel's events take root")


def totals(recording):
    return {place: (recording.stack(site), site.count, site.weight)
            for place, site in recording.sites.items()}


def test_viewer_starts_and_stops_sampling(target):
    service, program = Service(target), burn(target)
    job = service.start([program, "serve", 100])
    viewer = Viewer(service, program)
    assert service.perf_descriptors() == 0
    assert viewer.start("cpu", 1999) == ("", [1])
    serve_once(job)
    assert viewer.stop() == ("", [1])
    event = viewer.recording.event("cpu")
    assert event.hz == 1999 and event.end_tick and service.perf_descriptors() == 0
    samples = event.samples
    serve_once(job)
    assert viewer.start("cpu") == ("", [1]) and event.samples == samples > 50
    serve_once(job)
    recording = viewer.finish()
    assert event.samples > samples + 25
    assert recording.share_under("three_quarters", recording.sites_of("cpu")) > 0.5
    assert recording.series[1, 1][-1][1] == weight(recording.sites_of("cpu"))


def test_events_end_with_their_last_viewer_unless_kept(target):
    service = Service(target)
    service.start([burn(target), "serve"])
    first, second = Viewer(service), Viewer(service)
    assert first.start("cpu") == second.start("cpu", 5) == ("", [1])
    assert first.start("faults", flags=KEEP) == ("", [2])
    assert first.start("cs", flags=COUNT) == ("", [3])
    first.finish()
    second.read_until(lambda: 3 in second.recording.events and second.recording.events[3].end_tick)
    assert not second.finish().event("cpu").end_tick
    last = Viewer(service)
    last.read_until(lambda: last.recording.event("cpu").end_tick)
    assert last.stop() == ("", [2]) and service.perf_descriptors() == 0


def test_late_viewer_gets_the_exact_totals(target):
    service, program = Service(target), burn(target)
    early = Viewer(service, program)
    job = service.start([program, "serve"], {"MEMTRACE_CPU": 1999, "MEMTRACE_EVENTS": "faults"})
    serve_once(job)
    middle = Viewer(service, program)
    serve_once(job)
    assert early.stop() == ("", [1, 2])
    late = Viewer(service, program).finish()
    assert totals(late) == totals(middle.finish()) == totals(early.finish())
    assert late.series == early.recording.series
    assert late.event("cpu").samples > 200

    target.run([target.memtraced, "dump", "-o", "dump.memtrace"],
               {"MEMTRACE_LISTEN": service.env["MEMTRACE_LISTEN"]}).check()
    assert totals(read(target, "dump.memtrace", program)) == totals(late)


def test_only_the_program_that_asks_is_sampled(target):
    service, program = Service(target), burn(target)
    plain = service.start([program, "serve", 50])
    asking = service.start([program, "serve", 50], {"MEMTRACE_CPU": 997})
    serve_once(plain)
    serve_once(asking)
    asking.stop()
    wait_until(lambda: service.perf_descriptors() == 0, "the event to end")
    recording = Viewer(service).finish()
    assert recording.sites_of("cpu", pid=asking.pid) == recording.sites_of("cpu") != []


def test_samples_of_folded_processes_are_kept(target):
    service, program = Service(target, "--cpu", 1999), burn(target)
    service.start([program, "forks"])

    def folded():
        recording = Viewer(service, program).finish()
        return any(record[14] for record in recording.processes.values()) and recording

    recording = wait_until(folded, "exited processes to be folded")
    assert len(recording.processes) < 100
    assert recording.share_under("in_forked_child", recording.sites_of("cpu", pid=0)) > 0.3


@needs_root
def test_no_sample_counts_twice_under_one_name(target):
    service, program = Service(target, "--cpu", 997, "--allow-events", "all"), burn(target)
    job = service.start([program, "serve", 300])
    viewer = Viewer(service, program)
    assert viewer.start("cpu", 0, PID, job.pid) == ("", [2])
    serve_once(job)
    assert viewer.start("cpu", 0, SYSTEM) == ("", [3])
    serve_once(job)
    assert 200e6 < weight(viewer.finish().sites_of("cpu", pid=job.pid)) < 800e6


def test_lost_samples_are_counted(target):
    service = Service(target, "--cpu", 3989)
    job = service.start([burn(target), "serve", 300])
    service.job.kill(signal.SIGSTOP)
    serve_once(job)
    service.job.kill(signal.SIGCONT)
    serve_once(job)
    event = Viewer(service).finish().event("cpu")
    assert event.lost > 500
    assert event.samples + event.lost == pytest.approx(event.count * 3989 / 1e9, rel=0.3)


@pytest.mark.parametrize("request_fields", [
    ("cpu", 0, SYSTEM), ("cpu", 0, PID, 1), ("kprobe:vfs_read",), ("cpu,a:b/by=x/",),
    ("uprobe:/bin/sh:main",)])
def test_the_key_alone_opens_only_the_traced_programs(target, request_fields):
    service = Service(target)
    viewer = Viewer(service)
    refusal, ids = viewer.start(*request_fields)
    assert "--allow-events all" in refusal and ids == []
    assert viewer.finish().events == {} and service.perf_descriptors() == 0


@needs_root
def test_the_key_alone_cannot_stop_what_it_could_not_start(target):
    viewer = Viewer(Service(target, "--all-cpus", "--count"))
    assert "--allow-events all" in viewer.stop()[0]
    event = viewer.finish().event("cpu")
    assert event.flags == COUNTS_ONLY and not event.end_tick


def test_device_can_forbid_all_requests(target):
    viewer = Viewer(Service(target, env={"MEMTRACE_ALLOW_EVENTS": "none"}))
    assert "--allow-events none" in viewer.start("cpu")[0]
    assert "--allow-events none" in viewer.ask(72)[0]


@pytest.mark.parametrize("request_fields, words", [
    (("cpu,no-such",), "no-such: there is no such event"),
    (("cpu", 10**6), "limit"),
    (("cpu", 0, 9), "target"),
    (("cpu", 0, PID, 1 << 40), "no such process"),
    (("x" * 901,), "900 bytes"),
    ((",".join(f"cs/name={n}/" for n in range(33)),), "32 events"),
    (("uprobe/config1=1/",), "no such event"),
    (("kprobe:f(a\n-:b)",), "a character that they cannot have"),
    (("..:x",), "name of an event"),
])
def test_bad_request_starts_nothing(target, request_fields, words):
    service = Service(target, "--allow-events", "all")
    viewer = Viewer(service)
    assert words in viewer.start(*request_fields)[0]
    assert service.perf_descriptors() == 0
    assert all(event.end_tick for event in viewer.finish().events.values())


@needs_root
@pytest.mark.on("native glibc", "board")
def test_offers(target):
    viewer = Viewer(Service(target, prefix=with_tracefs(target)))
    assert viewer.ask(72) == ("", [])
    offers = viewer.recording.offers
    assert {(1, "page-faults", ""), (4, "sched:sched_switch", "")} <= set(offers)
    assert {0, 2, 5, 6} <= {kind for kind, _, _ in offers}
    assert all(bool(name) != bool(problem) for _, name, problem in offers)
    for kind in (0, 1, 2, 4):
        for name in [name for each, name, _ in offers if each == kind and name][:2]:
            assert viewer.start(name, flags=COUNT)[0] == ""


def test_events_leave_descriptors_for_programs(target):
    service = Service(target, prefix=["prlimit", "--nofile=64"])
    crowd = target.compile(HERE / "crowd.c", "-pthread")
    service.start([crowd])
    viewer = Viewer(service, crowd)
    viewer.start("cpu")
    service.job.expect("no cpu for crowd: the collector has too many open files")
    assert service.perf_descriptors() <= os.cpu_count()
    program = burn(target)
    serve_once(service.start([program, "serve", 100]))
    assert viewer.finish().event("cpu").samples > 25


def test_replaced_file_is_not_taken_for_the_running_one(target):
    service = Service(target, prefix=["setpriv", "--bounding-set=-sys_admin,-checkpoint_restore"]
                      if os.geteuid() == 0 else ())
    program = target.folder / "upgraded"
    shutil.copy(burn(target), program)
    job = service.start([program, "serve", 100])
    program.unlink()
    shutil.copy(burn(target, f"-Wl,--build-id=0x{'ab' * 20}"), program)
    viewer = Viewer(service)
    assert viewer.start("cpu") == ("", [1])
    serve_once(job)
    recording = viewer.finish()
    assert str(program) in {recording.module_of(site.node) for site in recording.sites_of("cpu")}
    assert not any(b"\xab" * 20 in module.values() for module in recording.modules.values())
