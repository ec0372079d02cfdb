"""What uprobes refuse, running processes, losses, consent, and the recipes of docs/probes.md."""

import re
import shlex
import signal
import sys

import pytest

from harness import wait_until
from harness.capture import memview
from harness.paths import MEMVIEW, SOURCE
from sampling import KEY, Service

sys.path.append(str(SOURCE / "tests/system"))
from test_symbols import configure_ssh, start_dropbear  # noqa: E402
from test_uprobes import first_argument, probed, run_probed, with_tracefs  # noqa: E402

pytestmark = pytest.mark.on("native glibc", "board")


def offset_of(target, program, function):
    listing = target.toolchain.tool("objdump", "-dF", f"--disassemble={function}", program)
    return re.search(rf"<{function}> \(File Offset: (\w+)\):", listing)[1]


def defined_probes(target, pid):
    listing = target.run([*with_tracefs(target), "cat", "/sys/kernel/tracing/uprobe_events"])
    return listing.check().stdout.count(f"memtrace_{pid}/")


def script(target, service, *options):
    return memview("script", "--connect", service.address, "--key", KEY, *target.symbol_options,
                   *options)


def test_whole_stacks_at_a_call_and_its_return(target):
    program = probed(target)
    for kind in ["uprobe"] + ["uretprobe"] * (target.arch != "armhf"):
        run_probed(target, [f"{kind}:{program}:add"], [program, 1])
        text = target.capture("probed.memtrace").view("script", "--stacks")
        stacks = [[frame.split()[0] for frame in sample.split("\n        ")[1:]]
                  for sample in re.split(r"\n(?! {8})", text.rstrip())]
        assert [stack[:stack.index("main")] for stack in stacks] == [
            ["add", "work"], ["add", "measure", "work"]], text
        assert all(stack[-1] in ("_start", "__start") for stack in stacks), text
        assert "?" not in text


def test_stripped_file_by_offset_and_by_exported_name(target):
    program = probed(target, "-Wl,--export-dynamic-symbol=add")
    stripped = target.folder / "stripped"
    target.toolchain.tool("strip", "-o", stripped, program)
    # As sstrip does, this takes away the section headers.
    data = bytearray(stripped.read_bytes())
    place = 60 if data[4] == 2 else 48
    data[place:place + 4] = bytes(4)
    target.write("bare", bytes(data))
    target.run(["chmod", "+x", "bare"]).check()
    done, lines = run_probed(target, [
        "uprobe:bare:add/name=add/", f"uprobe:bare:{offset_of(target, program, 'measure')}/name=m/",
        "uprobe:bare:work", "uprobe:bare:0x10", "uprobe:/dev/zero:f", "uprobe:absent:f",
        "uprobe:bare:puts"], ["./bare", 1])
    assert [line[2] for line in lines] == ["add", "m", "add"]
    for words in ("give its offset", "not a program", "cannot be opened", "only calls"):
        assert words in done.stderr
    assert "the event uprobe:bare:0x10 is off" in done.stderr


@pytest.mark.not_on("armhf")
def test_return_is_not_probed_where_longjmp_could_pass(target):
    program = probed(target, "-DJUMPS")
    done, lines = run_probed(target, [f"uretprobe:{program}:measure/name=outer/",
                                      f"uretprobe:{program}:add/name=leaf/"], [program, 1])
    assert "no outer for probed: probed uses longjmp" in done.stderr
    assert [line[2] for line in lines] == ["leaf", "leaf"]


@pytest.mark.not_on("board")
def test_exceptions_indirect_functions_and_unchecked_processes(target):
    libc = "/lib/x86_64-linux-gnu/libc.so.6"
    program = probed(target)
    thrower = target.compile(target.write("thrower.cpp", """
        #include <cstdlib>
        int main() {
            int values[] = { 1, 2 };
            try { qsort(values, 2, sizeof(int), [](const void *, const void *) -> int { throw 1; });
            } catch (int) { return 0; }
            return 1;
        }"""))
    # The probe is safe in the first program, and must not pass to the one that it starts.
    done, lines = run_probed(target, [
        f"uprobe:{libc}:qsort/name=enter/", f"uretprobe:{libc}:qsort/name=sort/",
        f"uretprobe:{libc}:strdup/name=copy/",
        f"uprobe:{libc}:bsearch", f"uretprobe:{libc}:bsearch+0",
        f"uprobe:{libc}:strlen", f"uretprobe:{libc}:_setjmp", f"uretprobe:{program}:_start",
    ], [program, 1, thrower])
    assert [line[2] for line in lines] == ["copy"]
    for words in ("no sort for thrower", "no enter for thrower", "can throw exceptions",
                  "start the two together", "indirect function",
                  "its own return address", "start of a function that is called"):
        assert words in done.stderr
    done, lines = run_probed(target, [f"uretprobe:{libc}:qsort"],
                             [probed(target, "-DEXECS"), 1, thrower])
    assert "can call exec" in done.stderr and lines == []
    for option in ("--all-cpus", "--count"):
        done = target.run([*with_tracefs(target), target.memtraced, "run", "-o", "out", option,
                           "--events", f"uretprobe:{libc}:qsort", thrower]).check()
        assert "each process must be checked first" in done.stderr


def test_running_process_is_probed_live_and_outlives_the_collector(target):
    program = probed(target)
    job = target.start([program, "serve"])
    job.expect("waiting")
    service = Service(target, "--allow-events", "all", prefix=with_tracefs(target))
    event = f"uprobe:{program}:work(round={first_argument(target)}:s32)/name=work/"
    done = script(target, service, "-p", job.pid, "-e", event, "--duration", 3)
    lines = done.stdout.splitlines()
    assert done.returncode == 0 and lines, done
    pattern = rf" *[\d.]+  probed\[{job.pid}\]/worker\[\d+\]  work  round=2  work ← serve \(.*\)"
    assert all(re.fullmatch(pattern, line) for line in lines), lines
    wait_until(lambda: not defined_probes(target, service.job.pid), "the probe to go")

    killed = Service(target, "--attach", job.pid, "--events", event, prefix=with_tracefs(target))
    wait_until(lambda: defined_probes(target, killed.job.pid), "the probe")
    killed.job.kill(signal.SIGKILL)
    killed.job.wait()
    assert "round=2" in script(target, service, "-p", job.pid, "-e", event, "--duration", 2).stdout
    assert not defined_probes(target, killed.job.pid)


@pytest.mark.on("board mipsel")
def test_mips_probe_is_at_one_address_at_a_time(target):
    program = probed(target, "-fPIE", "-pie")
    service = Service(target, "--events", f"uprobe:{program}:add/name=add/")
    service.start([program, "serve"])
    service.start([program, "serve"])
    service.job.expect("no add for probed: another process has this probe at another address")


@pytest.mark.not_on("board")
def test_every_sample_is_printed_or_accounted_for(target):
    program = probed(target)
    _, lines = run_probed(target, [f"uprobe:{program}:add(a=%di b=%di c=%ip d=%sp e=%sp f=%sp "
                                   "g=%sp h=%sp)/call-graph=no,name=add/"],
                          [program, "flood", 30000])
    notes = [line[0] for line in lines if line[0].startswith("# add: ")]
    assert any("came too fast" in note for note in notes)
    missing = sum(int(note.rsplit(" ", 1)[1].replace(",", "")) for note in notes)
    assert sum(len(line) > 1 for line in lines) + missing == 30000


@pytest.mark.not_on("board")
def test_fields_need_consent_and_snapshots_have_only_totals(target):
    service = Service(target, "--events", "raw_syscalls:sys_enter", prefix=with_tracefs(target))
    service.start([probed(target), "serve"])
    done = script(target, service, "--duration", 2)
    assert "withheld the events’ fields" in done.stdout and "id=" not in done.stdout
    assert "sys_enter: earlier samples" in done.stdout and "worker" in done.stdout
    target.run([target.memtraced, "dump", "-o", "dump.memtrace"],
               {"MEMTRACE_LISTEN": service.env["MEMTRACE_LISTEN"]}).check()
    done = memview("script", target.folder / "dump.memtrace")
    assert done.returncode == 2 and "only totals" in done.stderr


@pytest.mark.on("board")
def test_recipes_of_the_manual(target, desktop):
    manual = (SOURCE / "docs/probes.md").read_text().split("## Recipes")[1].split("\n## ")[0]
    recipes = re.findall(r"^memview (.*)", manual.replace("\\\n", ""), re.M)
    lines, port = start_dropbear(target)
    path = configure_ssh(target.folder, ["Host board", "User root", f"Port {port}", *lines])
    target.run(["cp", target.memtraced, "/usr/bin/memtraced"]).check()
    target.start([probed(target), "serve"]).expect("waiting")
    wanted = [r"worker.*kprobe:do_filp_open\n +do_filp_open\n +do_sys_openat2\n",
              r'worker.*caller=do_sys_openat2 file="/no/such/file"']
    try:
        for recipe, pattern in zip(recipes, wanted, strict=True):
            viewer = desktop.start([MEMVIEW, *shlex.split(recipe)], {"PATH": path})
            try:
                wait_until(lambda: re.search(pattern, viewer.stdout), pattern)
            finally:
                viewer.kill(signal.SIGINT)
                print(f"FIGURE {target.name}: {recipe}\n{viewer.stdout[-500:]}{viewer.stderr}")
            assert viewer.wait().status == 0
    finally:
        target.run(["rm", "/usr/bin/memtraced"])
    wait_until(lambda: not target.read("/sys/kernel/tracing/kprobe_events"), "the probes to go")
