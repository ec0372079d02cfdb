"""A router's usual daemons, as Debian ships them, serve the same while they are traced."""

import urllib.request
from pathlib import Path

import pytest

from harness import wait_until
from harness.paths import SCRIPTS
from harness.toolchain import output_of, target_table

pytestmark = pytest.mark.on("board glibc")


def unpack(target, *packages):
    debian_arch = target_table()[target.arch][3]
    return Path(output_of([SCRIPTS / "boards/unpack", debian_arch, *packages]))


def wait_for_listener(target, daemon, port):
    def listens():
        assert daemon.running, daemon.stderr
        table = target.run(["cat", "/proc/net/tcp", "/proc/net/tcp6"]).stdout
        return any(f":{port:04X} " in line and " 0A " in line for line in table.splitlines())

    wait_until(listens, "the daemon")


def test_busybox_httpd(target):
    busybox = target.install(unpack(target, "busybox") / "bin/busybox")  # The board's is static.
    page = bytes(range(256)) * 200
    target.write("www/page", page)
    script = target.write("www/cgi-bin/echo", '#!/bin/sh\nprintf "\\r\\n%s" "$QUERY_STRING"\n')
    target.run(["chmod", "+x", script]).check()
    port = target.machine.free_port()
    server = target.start_traced([busybox, "httpd", "-f", "-p", port, "-h", "www"])
    wait_for_listener(target, server, port)

    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for number in range(5):
        for path, body in (("page", page), (f"cgi-bin/echo?n={number}", b"n=%d" % number)):
            with browser.open(f"http://127.0.0.1:{port}/{path}", timeout=60) as reply:
                assert reply.read() == body
    done = server.stop()
    assert done.stderr == ""
    done.capture.check_whole(least_processes=11)


def test_dropbear(target):
    root = unpack(target, "dropbear-bin", "libcrypt1", "libgmp10", "libtomcrypt1", "libtommath1",
                  "zlib1g")
    libraries = [target.install(path) for path in root.glob("**/lib*.so.*") if path.is_symlink()]
    env = {"LD_LIBRARY_PATH": ":".join({str(path.parent) for path in libraries})}
    dropbear, keygen, client = (target.install(root / "usr" / name)
                                for name in ("sbin/dropbear", "bin/dropbearkey", "bin/dbclient"))
    made = target.run([keygen, "-t", "ed25519", "-f", "key"], env).check().stdout
    target.write(".ssh/authorized_keys", made[made.index("ssh-ed25519"):].splitlines()[0] + "\n")
    target.write("/etc/passwd", f"root:x:0:0:root:{target.folder}:/bin/sh\n")
    target.write("/etc/group", "root:x:0:\n")
    port = target.machine.free_port()
    server = target.start_traced([dropbear, "-F", "-E", "-s", "-r", "key", "-p", port], env)
    wait_for_listener(target, server, port)

    for number in range(2):
        login = [client, "-y", "-y", "-i", "key", "-p", port, "root@127.0.0.1"]
        done = target.run([*login, f"tr a-z A-Z; exit {number}"], env, stdin="quiet\n" * 1000)
        assert (done.status, done.stdout) == (number, "QUIET\n" * 1000), server.stderr
    done = server.stop()
    assert done.messages == []
    done.capture.check_whole(least_processes=5)
