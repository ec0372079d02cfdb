"""CPU samples: whose they are, and where they point."""

import collections
import signal

import pytest

from decoder import ENTRY, FLAT, NO_SHIM, NOT_RECORDED, TOO_DEEP, text
from harness import wait_until
from harness.workloads import workload
from recording import count, weight
from sampling import HERE, burn, read, record

pytestmark = pytest.mark.on("native", "board")

MS = 1_000_000


def rate(target):
    return 499 if target.kind == "board" else 1999


def budget_ms(target):
    return 1000 if target.kind == "board" else 200


def check_family(recording, target):
    """Each part has its time: not none of it, and not twice. An emulator misses interrupts."""
    sites = recording.sites_of("cpu")
    is_exact = target.kind != "board" and not recording.event("cpu").lost
    for function in ("in_early_thread", "in_late_thread", "in_forked_child"):
        spent_ms = recording.share_under(function, sites) * weight(sites) / MS
        assert 0.4 * is_exact < spent_ms / budget_ms(target) < 1.5, function

    def places(function):
        return {(site.process, site.thread) for site in sites if function in recording.stack(site)}

    (early,), (late,) = places("in_early_thread"), places("in_late_thread")
    (child,), (replaced,) = places("in_forked_child"), places("three_quarters")
    assert [text(recording.threads[place], 4) for place in (early, late)] == ["early", "late"]
    assert early[0] == late[0] == recording.processes[child[0]][3]
    assert recording.processes[replaced[0]][3] == child[0]
    assert [recording.processes[place[0]][4] for place in (child, replaced)] == [1, 2]
    assert len(recording.processes) == 3
    assert len([place for place in recording.threads if place[0] == early[0]]) <= 3


def test_stripped_program_is_split_75_to_25(target):
    program = burn(target)
    stripped = target.toolchain.cache / "stripped/burn"
    stripped.parent.mkdir(exist_ok=True)
    target.toolchain.tool("strip", "-o", stripped, program)
    samples = collections.Counter()
    # On a busy host an emulator misses timer interrupts, so it can take several runs.
    while samples["all"] < 3000:
        _, recording = record(target, ["--cpu", rate(target)],
                              [target.install(stripped), "split", 3500 * 1000 // rate(target)])
        recording.files["burn"] = program
        for site in recording.sites_of("cpu"):
            frames, is_whole = recording.stack(site).split(";"), recording.root(site) == ENTRY
            if "main" in frames or not is_whole:  # Starting up is slow on an emulator.
                samples.update(dict.fromkeys(["all", "whole" * is_whole, *frames], site.count))
    shares = [samples[name] / samples["all"] for name in ("three_quarters", "one_quarter")]
    print(f"FIGURE {target.name}: split {shares[0]:.1%} and {shares[1]:.1%} of {samples['all']}, "
          f"{samples['whole'] / samples['all']:.2%} complete")
    assert shares == pytest.approx([0.75, 0.25], abs=0.03)


@pytest.mark.not_on("musl")
def test_stock_sqlite3_has_complete_stacks(target):
    sqlite = workload("sqlite3")
    script = sqlite.stdin.replace("300000", "4000" if target.kind == "board" else "200000")
    _, recording = record(target, ["--cpu", rate(target) // 2], sqlite.command, stdin=script)
    sites = recording.sites_of("cpu")
    print(f"FIGURE {target.name}: sqlite3 {recording.complete_share(sites):.2%} complete of "
          f"{count(sites)}, {recording.event('cpu').lost} lost")
    assert count(sites) > 200
    assert recording.complete_share(sites) >= 0.99


def test_variable_samples_threads_forks_and_execs(target):
    program = burn(target)
    job = target.start_traced([program, "family", budget_ms(target)],
                              {"MEMTRACE_CPU": rate(target)})
    job.expect("waiting")
    job.kill(signal.SIGUSR1)
    done = job.wait().check()
    assert done.messages == []
    recording = read(target, done.capture.path, program)
    check_family(recording, target)
    lacks_shim = 16
    assert not any(recording.identity(serial)["flags"] & lacks_shim
                   for serial in recording.processes)


def test_running_static_program_is_sampled_by_pid(target):
    program = burn(target, "-static")
    job = target.start([program, "family", budget_ms(target)])
    job.expect("waiting")
    env = {"MEMTRACE_OUTPUT": "pid.memtrace"}
    collector = target.start([target.memtraced, "--cpu", rate(target), "--attach", job.pid],
                             env)
    wait_until(lambda: "event cpu" in target.run([target.memtraced, "status"], env).stdout, "it")
    job.kill(signal.SIGUSR1)
    assert collector.wait().check().stderr == ""
    recording = read(target, "pid.memtrace", program)
    check_family(recording, target)
    for serial in recording.processes:
        identity = recording.identity(serial)
        assert (identity["name"], identity["flags"]) == ("burn", NO_SHIM)
        assert identity["arch"] == target.arch
        assert recording.states[serial][9] in (1, 2)
    assert recording.complete_share(recording.sites_of("cpu")) >= 0.97


def test_static_command_is_sampled(target):
    _, recording = record(target, ["--cpu", rate(target)], [burn(target, "-static"), "split", 300])
    assert len(recording.processes) == 1
    assert recording.share_under("three_quarters", recording.sites_of("cpu")) > 0.5


def test_time_in_the_shim_is_the_profilers_own(target):
    _, recording = record(target, ["--cpu", rate(target)], [burn(target), "churn", 400])
    sites = recording.sites_of("cpu")
    allocating = [site for site in sites if "allocate" in recording.stack(site).split(";")]
    assert recording.share_under("allocate;[profiler]", allocating) > 0.1
    for site in sites:
        assert "[profiler];" not in recording.stack(site)
        assert "libmemtrace" not in recording.stack(site)
    assert recording.complete_share(sites) >= 0.97


def test_a_library_is_one_module_for_heap_and_cpu(target):
    _, recording = record(target, ["--cpu", rate(target)], [burn(target), "churn", 100])
    ids = [bytes(module[3]) for module in recording.modules.values() if module[3]]
    assert len(ids) == len(set(ids)) > 0


@pytest.mark.parametrize("stack_size, root", [("60k", ENTRY), ("8k", TOO_DEEP)])
def test_stack_deeper_than_the_copy_is_marked_cut(target, stack_size, root):
    _, recording = record(target, ["--events", f"cpu/stack-size={stack_size},name=cpu,freq=300/"],
                          [burn(target), "deep", 200])
    sites = [site for site in recording.sites_of("cpu") if "descend" in recording.stack(site)]
    assert recording.share(sites, lambda site: recording.root(site) == root) > 0.9


@pytest.mark.on("native glibc")
def test_kernel_without_user_stacks_gives_flat_samples(target):
    env = {"LD_PRELOAD": target.library(HERE / "other-kernel.c"),
           "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"}
    done, recording = record(target, ["--cpu", rate(target)], [burn(target), "split", 200], env)
    assert "CONFIG_HAVE_PERF_USER_STACK_DUMP" in done.stderr
    assert recording.event("cpu").flags == FLAT
    sites = recording.sites_of("cpu")
    assert {recording.root(site) for site in sites} == {NOT_RECORDED}
    assert recording.share(sites, lambda site: recording.stack(site) in ("work", "leaf")) > 0.1


@pytest.mark.on("native glibc")
def test_heap_tracing_goes_on_without_perf_events(target):
    env = {"LD_PRELOAD": target.library(HERE / "other-kernel.c"), "KERNEL": "absent",
           "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"}
    done, recording = record(target, ["--cpu", rate(target)], [burn(target), "churn", 1], env)
    assert "CONFIG_PERF_EVENTS" in done.stderr
    assert "CONFIG_PERF_EVENTS" in recording.event("cpu").remark
    assert target.capture("run.memtrace").process()["allocations"] >= 10000


def test_memview_shows_the_samples(target):
    record(target, ["--cpu", rate(target)], [burn(target), "split", 300])
    capture = target.capture("run.memtrace")
    assert capture.under("three_quarters", "cpu") > capture.under("one_quarter", "cpu") > 0
