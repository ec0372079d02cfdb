"""Other events than the CPU's clock, and the manual's recipes."""

import os
import re
import shutil
import subprocess

import pytest

from decoder import COUNTS_ONLY, REFUSED, USER_ONLY
from harness.paths import SCRIPTS
from recording import Recording, count, weight
from sampling import burn, read, record, with_tracefs

pytestmark = [pytest.mark.on("native glibc", "board"),
              pytest.mark.skipif(os.geteuid() != 0, reason="the kernel's events take root")]

PAGES = 4096


def record_calls(target, events, *options):
    return record(target, ["--events", events, *options], [burn(target), "calls"],
                  prefix=with_tracefs(target))


def kprobes(target):
    return target.read("/sys/kernel/tracing/kprobe_events")


def test_page_faults_point_at_the_code_that_grows(target):
    _, recording = record(target, ["--events", "page-faults,minor-faults/period=64/,faults/count/"],
                          [burn(target), "faults"])
    for name in ("page-faults", "minor-faults/period=64/"):
        sites = recording.sites_of(name)
        assert recording.share_under("grow;touch", sites) > 0.5
    assert {site.weight // site.count for site in sites} == {64}
    event = recording.event("minor-faults/period=64/")
    assert abs(event.count // 64 - event.samples - event.lost) <= 64
    counted = recording.event("faults/count/")
    assert (counted.flags, counted.samples) == (COUNTS_ONLY, 0)
    assert PAGES <= counted.count < PAGES + 1000
    assert recording.series[counted.id, 0][-1][1] == counted.count


def test_kernel_frames_are_named(target):
    _, recording = record(target, ["--cpu", 997],
                          ["dd", "if=/dev/urandom", "of=/dev/null", "bs=64k",
                           f"count={40 if target.kind == 'board' else 500}"])
    stacks = [recording.stack(site) for site in recording.sites_of("cpu")]
    assert any(re.search(r"\+0x\w+;.*;vfs_read;.*random", stack) for stack in stacks), stacks


def test_cycles_are_counted_or_fall_back(target):
    done, recording = record(target, ["--events", "cycles"], [burn(target), "split", 400])
    event = recording.event("cycles")
    print(f"FIGURE {target.name}: cycles are {event.source}")
    has_fallen_back = event.source == "cpu-clock"
    assert has_fallen_back == ("cpu-clock" in done.stderr) == (event.unit == "ns")
    assert recording.share_under("three_quarters", recording.sites_of("cycles")) > 0.1


def test_events_stand_or_fall_alone(target):
    done, recording = record_calls(target, "no-such,sched:no_such,cs/by=x/,task-clock,"
                                   "sched:sched_switch/by=x/,no_pmu/event=1/,cs/peroid=1/")
    assert recording.event("task-clock").count > 0
    for name, words in [("no-such", "no such event"), ("sched:no_such", "no such tracepoint"),
                        ("cs/by=x/", "only tracepoints"), ("sched:sched_switch/by=x/", "prev_pid"),
                        ("no_pmu/event=1/", "no PMU named no_pmu"),
                        ("cs/peroid=1/", "no term peroid")]:
        assert recording.event(name).flags == REFUSED
        assert words in recording.event(name).remark and words in done.stderr


@pytest.mark.parametrize("options, words", [
    (["--events", "cycles/period=1"], "must end with a /"),
    (["--cpu", "fast"], "0 to 100000"),
    (["--attach", "0"], "expected a pid"),
    (["--attach", "2147483647"], "no such process"),
    (["--attach", "1", "--all-cpus"], "not both"),
    (["--allow-events", "some"], "traced, all or none"),
])
@pytest.mark.not_on("board")
def test_bad_options_are_refused(target, options, words):
    done = target.run([target.memtraced, "-o", "out.memtrace", *options])
    assert done.status == 2 and words in done.stderr


def test_system_calls_by_number(target):
    done, recording = record_calls(target, "raw_syscalls:sys_enter/by=id,name=calls/")
    assert recording.event("calls").key_form == 5
    assert 300 <= recording.by_key("calls")[int(done.stdout)] <= 301
    assert recording.event("calls").count == count(recording.sites_of("calls"))


def test_histogram_of_a_field(target):
    _, recording = record_calls(target, "raw_syscalls:sys_exit/hist=ret,name=results/")
    buckets = recording.by_key("results")
    assert buckets[0] >= 300
    pid = recording.identity(recording.sites_of("results")[0].process)["pid"]
    for least, reads in (32, 200), (4096, 100):
        # The shim calls getpid for each open and each close.
        expected = reads + (600 if least <= pid < 2 * least else 0)
        assert expected <= buckets[least] < expected + 20


def test_text_fields(target):
    _, recording = record(
        target, ["--events", "sched:sched_process_exec/by=filename,name=started/,"
                 "task:task_rename/by=newcomm,name=named/"],
        ["sh", "-c", "/bin/true; /bin/true; /bin/sleep 0; true"], prefix=with_tracefs(target))
    assert recording.by_key("started")["/bin/true"] == 2
    assert recording.by_key("named")["sleep"] == 1


def test_whole_system_includes_untraced_processes(target):
    program = burn(target)
    target.start([program, "split", 60000])
    _, recording = record(target, ["--all-cpus", "--cpu", 499, "--events", "cs/count/"],
                          ["sleep", "0.7"])
    recording.files["burn"] = program
    assert recording.share_under("three_quarters", recording.sites_of("cpu", name="burn")) > 0.3
    assert recording.sites_of("cpu", pid=0) == []
    assert recording.event("cpu").count == weight(recording.sites_of("cpu"))
    assert recording.event("cs/count/").count > 0


def test_counting_leaves_the_command_without_the_shim(target):
    done, recording = record(target, ["--count", "--events", "task-clock,page-faults"],
                             ["cat", "/proc/self/maps"])
    assert "libmemtrace" not in done.stdout and done.stderr == ""
    assert recording.event("page-faults").count > 10 and recording.sites == {}


def test_other_user_is_told_of_the_sysctl(target):
    paranoid = "/proc/sys/kernel/perf_event_paranoid"
    if target.kind == "board":
        target.run(["sh", "-c", f"echo 2 >{paranoid}"]).check()
        user = ["sh", "-c", 'echo u:x:9:9::/:/bin/sh >>/etc/passwd; exec su u -c "$*"', ""]
    else:
        user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    level = int(target.read(paranoid))
    target.run(["cp", target.memtraced, target.shim, burn(target), "."]).check()
    target.run(["chmod", "777", "."]).check()
    run = [*user, "./memtraced", "run", "--cpu", 997, "-o"]

    done = target.run([*run, "own.memtrace", "./burn", "split"]).check()
    event = read(target, "own.memtrace").event("cpu")
    assert event.flags == (REFUSED if level > 2 else USER_ONLY if level == 2 else 0)
    assert (event.samples > 50) == (level <= 2)
    assert (f"kernel.perf_event_paranoid is {level}" in done.stderr) == (level >= 2)
    done = target.run([*run, "all.memtrace", "--all-cpus", "true"]).check()
    assert (f"kernel.perf_event_paranoid is {level}: set it to 0" in done.stderr) == (level > 0)


@pytest.mark.on("board")
def test_kernel_function_counts(target):
    _, recording = record_calls(target, "kprobe:vfs_*/by=function,name=vfs/,kprobe:vfs_read")
    assert 300 <= recording.by_key("vfs")["vfs_read"] == recording.event("kprobe:vfs_read").count
    assert recording.by_key("vfs")["vfs_open"] >= 300
    assert recording.share_under("calls", recording.sites_of("kprobe:vfs_read")) > 0.5
    assert kprobes(target) == b""


@pytest.mark.on("board")
def test_files_opened(target):
    function = "getname_flags" if target.arch.startswith("mips") else "getname"
    _, recording = record_calls(
        target, f"kretprobe:{function}(file=+0(+0($retval)):string)/by=file,name=files/")
    files = recording.by_key("files")
    assert (files["/dev/zero"], files["/dev/../dev/zero"]) == (200, 100)


@pytest.mark.on("board")
def test_bad_kprobes_leave_nothing_behind(target):
    done, _ = record_calls(target, "kprobe:no_such,kprobe:vfs_read(x=%nonsense),kprobe:*,"
                           "kprobe:vfs_read/by=x/")
    assert len(done.messages) == 4 and "limit is 256" in done.stderr
    assert kprobes(target) == b""


@pytest.mark.on("board mipsel")
def test_block_sizes_and_page_cache(target):
    """It boots a board of its own, which has a disk."""
    app, disk, pages = target.folder / "app", target.folder / "disk", 512
    app.mkdir()
    shutil.copy(target.toolchain.products / "memtraced", app)
    (app / "file").write_bytes(b"x" * 4096 * pages)
    subprocess.run(["/sbin/mkfs.ext4", "-qb4096", "-d", app, disk, "16M"], check=True)
    events = ("block:block_rq_issue/hist=bytes,name=sizes/,kprobe:folio_mark_accessed/name=uses/,"
              "filemap:mm_filemap_add_to_page_cache/name=misses/")
    reads = "for i in 1 2 3 4; do dd if=/data/file of=/dev/null bs=4k; done"
    script = (f"./memtraced run --count --all-cpus --events '{events}' -o /data/out -- "
              f"sh -c '{reads}' 2>/dev/null && cat /data/out")
    recording = Recording(subprocess.run(
        [SCRIPTS / "boards/board", "mipsel", "--add", app, "--disk", disk, "--", "sh", "-c",
         script], stdout=subprocess.PIPE, check=True).stdout)
    sizes = recording.by_key("sizes")
    misses, uses = recording.event("misses").count, recording.event("uses").count
    print(f"FIGURE {target.name}: sizes {dict(sizes)}, {misses} misses in {uses} accesses")
    assert pages * 4096 / 2 < sum(size * number for size, number in sizes.items()) < pages * 8192
    assert pages <= misses < pages + 50 and 4 * pages <= uses
