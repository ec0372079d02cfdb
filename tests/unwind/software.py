"""Real programs for each ABI, and how to trace them under qemu-user."""

import contextlib
import copy
import functools
import http.client
import os
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Callable, Iterator

from harness.board import Board
from harness.job import Machine, Result, wait_until
from harness.local import LocalMachine
from harness.paths import SCRIPTS, Environment
from harness.target import BOARD_PREFIX, Target
from harness.toolchain import toolchain

HERE = Path(__file__).resolve().parent
NO_TABLES = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-fomit-frame-pointer"]
MIPS16 = ["-mips16", "-minterlink-mips16"]
STOCK_TARGETS = ["armhf", "armel", "aarch64", "mipsel", "mips64el"]
PACKAGES = ["bash", "gawk", "lighttpd", "ninja-build", "pigz"]

# Builds of libc-tour.c, as (target, flags), for what Debian has no archive of.
BUILDS: dict[str, tuple[str, list[str]]] = {
    "armhf-musl": ("armhf-musl", []),
    "armel-musl": ("armel-musl", []),
    "aarch64-musl": ("aarch64-musl", []),
    "mipsel-musl": ("mipsel-musl", []),
    "mips64el-musl": ("mips64el-musl", []),
    "mips16-musl": ("mipsel-musl", [*MIPS16, "-Os"]),
    "mips16": ("mips", [*MIPS16, "-Os"]),
    "mips": ("mips", []),
    "mipsn32": ("mipsn32", []),
    "mipsn32el": ("mipsn32el", []),
    "mips64": ("mips64", []),
    "x86_64-musl": ("x86_64-musl", []),
    "i686-musl": ("i686-musl", []),
}

SQL = """
create table t(id integer primary key, name text, price real);
create index by_name on t(name);
create trigger doubled after insert on t when new.id % 50 = 0
  begin update t set price = price * 2 where id = new.id; end;
with recursive n(i) as (select 1 union all select i + 1 from n where i < 400)
  insert into t select i, printf('item %d', i % 37), i / 3.0 from n;
select name, group_concat(id), rank() over (order by sum(price)) from t group by name;
select json_group_array(a.id) from t a join t b using (name) where b.name like '%1%';
create virtual table words using fts5(body);
insert into words select name from t;
select count(*) from words where words match 'item';
"""
LUA = """
local function tree(n) return n == 0 and {} or { tree(n - 1), tree(n - 1) } end
local words = {}
local function twice(digit) return digit .. digit end
for i = 1, 300 do words[i] = ("w%d"):format(i * 7919 % 301):gsub("%d", twice) end
table.sort(words, function(a, b) return a .. "" < b .. "x" and a < b end)
local trees = coroutine.wrap(function() for n = 1, 9 do coroutine.yield(tree(n)) end end)
for _ = 1, 9 do trees() pcall(error, { table.concat(words) }) load("return 1 + 2")() end
"""
JQ = '[range(200) | {k: "k\\(. % 9)", v: .}] | group_by(.k) | map(tojson | gsub("[0-9]"; "x"))'
AWK = ('BEGIN { for (i = 0; i < 500; i++) { s = sprintf("%d,%x", i, i); gsub(/[a-f]+/, "<&>", s);'
       ' split(s, p, ","); n[p[2]] = s }; print asort(n) }')
BASH = ('declare -A m; f() { local x=${1//1/one}; [[ $x =~ ^[0-9]+$ ]] && m[$x]=$((RANDOM % 9)); };'
        ' for i in {1..100}; do f $i; done; trap "echo caught" USR1; kill -USR1 $$; echo $(f 2)')
NINJA = "rule cc\n  command = cc $flags $in -o $out\n" + "".join(
    f"build o{i}: cc {f'o{i // 2}' if i else ''}\n  flags = -D{i}\n" for i in range(200))


@functools.cache
def stock_root(name: str) -> Path:
    """A sysroot apart from the boards', whose memory these packages would fill."""
    usual = toolchain(name).root
    env = {**os.environ, "BOARD_CACHE": str(usual.parent.parent / "stock")}
    done = subprocess.run([SCRIPTS / "boards/sysroot", usual.name, *PACKAGES], env=env, check=True,
                          stdout=subprocess.PIPE, text=True)
    return Path(done.stdout.strip())


@contextlib.contextmanager
def open_target(name: str, with_stock: bool = False) -> Iterator[Target]:
    tools = copy.copy(toolchain(name.removeprefix(BOARD_PREFIX)))
    if with_stock:
        tools.root = stock_root(name)
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="memtrace-test-")))
        machines: list[Machine] = [LocalMachine()]
        if name.startswith(BOARD_PREFIX):
            board = Board(tools.root.name)
            stack.callback(board.switch_off)
            machines.append(board)
        for machine in machines:
            machine.enter(folder)
            stack.callback(machine.leave, folder)
        yield Target(name, tools, machines[-1], folder)


def tracer(program: str, *arguments: str,
           stdin: str = "") -> Callable[[Target, Environment], Result]:
    return lambda target, env: target.trace([target.stock(program), *arguments], env, stdin)


def trace_ninja(target: Target, env: Environment) -> Result:
    target.write("build.ninja", NINJA)
    return target.trace([target.stock("/usr/bin/ninja"), "-n", "-v"], env)


def trace_pigz(target: Target, env: Environment) -> Result:
    data = target.write("data", "".join(f"{i * i}\n" for i in range(60000)))
    return target.trace([target.stock("/usr/bin/pigz"), "-fk", "-p4", "-b32", data], env)


def fetch(port: int, path: str) -> bool:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as client:
        with contextlib.suppress(OSError):
            client.request("GET", path)
            return bool(client.getresponse().read())
    return False


def trace_lighttpd(target: Target, env: Environment) -> Result:
    port = target.machine.free_port()
    pages = [target.write(f"www/{i}.html", f"page {i}") for i in range(20)]
    config = target.write("lighttpd.conf", f"""
        server.document-root = "{pages[0].parent}"
        server.bind = "127.0.0.1"
        server.port = {port}
        server.modules = ("mod_dirlisting")
        dir-listing.activate = "enable"
        $HTTP["url"] =~ "^/1[0-9]" {{ server.tag = "teens" }}
    """)
    job = target.start_traced([target.stock("/usr/sbin/lighttpd"), "-D", "-f", config,
                               "-m", target.stock("/usr/lib/lighttpd")], env)
    wait_until(lambda: fetch(port, "/") or not job.running, "lighttpd to listen")
    for path in [f"/{page.name}" for page in pages] + ["/missing"]:
        fetch(port, path)
    job.kill(signal.SIGINT)
    return job.wait()


STOCK = {
    "sqlite3": tracer("/usr/bin/sqlite3", ":memory:", stdin=SQL),
    "lua5.4": tracer("/usr/bin/lua5.4", "-e", LUA),
    "jq": tracer("/usr/bin/jq", "-n", JQ),
    "gawk": tracer("/usr/bin/gawk", AWK),
    "bash": tracer("/bin/bash", "-c", BASH),
    "ninja": trace_ninja,  # C++
    "pigz": trace_pigz,  # Threads
    "lighttpd": trace_lighttpd,  # A daemon, with plugins
}


def trace_tour(target: Target, flags: list[str], env: Environment) -> Result:
    return target.trace([target.compile(HERE / "libc-tour.c", "-s", *NO_TABLES, *flags)], env)


def shares(done: Result) -> tuple[int, float, float]:
    """Over all processes: the allocations, and the shares with a complete and a guessed stack."""
    processes = [process for process in done.capture.processes if process["allocations"]]
    total = sum(process["allocations"] for process in processes)
    complete, guessed = (sum(p["allocations"] * p[field] for p in processes) / max(total, 1)
                         for field in ("complete_stack_share", "guessed_stack_share"))
    return total, complete, guessed
