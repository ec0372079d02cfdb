"""The command that memtraced.procd gives, in a jail like procd's: new namespaces for processes,
mounts and IPC, another user, no /proc, and only the files that the command needs."""

import re
import shutil
from pathlib import Path

import pytest

from harness import MEMVIEW, SOURCE
from harness.toolchain import output_of
from hazards import need_root
from scanning import KEY, leaks_by_function

pytestmark = pytest.mark.on("native")


def copy_into(jail, path, source):
    inside = jail / Path(path).relative_to("/")
    inside.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, inside)


def add_with_libraries(jail, program):
    loader = re.search(r"interpreter: (.*)\]", output_of(["readelf", "-l", program]))[1]
    needed = re.findall(r"(/\S+) \(0x", output_of([loader, "--list", program]))
    for path in program, loader, *needed:
        copy_into(jail, path, path)


def test_a_jailed_daemon_is_traced_and_scanned(target):
    need_root(target)
    advice = re.search(r"procd_set_param command (.*\\\n.*) \"\$PROG\"",
                       (SOURCE / "data/services/memtraced.procd").read_text())
    env, preload, *settings = advice[1].replace("\\\n#", "").split()
    daemon, jail = target.compile("leaks/shapes.c"), target.folder / "jail"
    add_with_libraries(jail, env)
    add_with_libraries(jail, daemon)
    copy_into(jail, preload.removeprefix("LD_PRELOAD="), target.shim)

    listen, address = target.listen_address()
    session = {"MEMTRACE_LISTEN": listen, "MEMTRACE_KEY": KEY}
    collector = target.start([target.memtraced, "--allow-user", "all"], session)
    collector.expect("listening")
    target.start(["unshare", "--pid", "--mount", "--ipc", "--fork", "chroot", "--userspec=1:1",
                  jail, env, preload, *settings, daemon, "wait", "list", "stack", "tls"],
                 session).expect("ready")
    target.run([MEMVIEW, "record", "--connect", address, "--key", KEY, "--scan", "--duration",
                "0.1", "-o", "out"]).check()
    capture = target.capture("out")
    capture.check_whole()
    assert leaks_by_function(capture) == {"lose_list": 4800}
