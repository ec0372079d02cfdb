"""Real software gives the same results while it is traced."""

import http.client
import os
import signal
import socket
from pathlib import Path

import pytest

from harness import wait_until

NGINX_CONFIGURATION = """
daemon off; worker_processes 2; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off; gzip on; gzip_types *; client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    server { listen 127.0.0.1:PORT; root www; }
}
"""


def accepts(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def load_redis(target, start):
    """Returns the digest of the data after a reload from the last background save, and the run."""
    port = target.machine.free_port()
    server = start(["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "",
                    "--dbfilename", f"{port}.rdb", "--enable-debug-command", "yes"])
    server.expect("Ready to accept")

    def ask(*words):
        return target.run(["redis-cli", "-p", port, *words]).check().stdout.strip()

    def save():
        assert ask("bgsave") == "Background saving started"
        wait_until(lambda: "rdb_bgsave_in_progress:0" in ask("info", "persistence"), "the save")
        assert "rdb_last_bgsave_status:ok" in ask("info", "persistence")

    assert ask("debug", "populate", 20_000) == "OK"
    load = target.start(["redis-benchmark", "-h", "127.0.0.1", "-p", port, "-n", 30_000, "-c", 20,
                         "-q", "-t", "set,get,incr,lpush,sadd,hset"])
    for _ in range(3):
        save()
    load.wait().check()
    save()
    assert ask("debug", "reload", "nosave") == "OK"
    assert ask("llen", "mylist") == "30000"
    return ask("debug", "digest"), server.stop().check()


def test_redis_under_load_with_background_saves(target):
    expected, _ = load_redis(target, target.start)
    digest, done = load_redis(target, target.start_traced)
    assert (digest, done.stderr) == (expected, "")
    done.capture.check_whole(least_processes=5)
    assert done.capture.process(origin="start")["allocations"] > 180_000
    savers = [process for process in done.capture.processes if process["origin"] == "fork"]
    assert sum(saver["peak_bytes"] > 500_000 and saver["end"] == "exit" for saver in savers) >= 4


def serve_with_nginx(target, start):
    """Returns the replies before and after a reload, the workers' user ids, and the run."""
    port = target.machine.free_port()
    configuration = target.write("nginx.conf", NGINX_CONFIGURATION.replace("PORT", str(port)))
    server = start(["nginx", "-p", target.folder, "-c", configuration, "-e", "stderr"])

    def workers():
        return target.run(["pgrep", "-P", server.pid, "nginx"]).stdout.split()

    def fetch(number):
        client = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        client.request("GET", "/page" if number % 10 else "/missing",
                       headers={"Accept-Encoding": "gzip" if number % 2 else "identity"})
        with client.getresponse() as reply:
            return reply.status, reply.read()

    wait_until(lambda: accepts(port) and len(workers()) == 2, "nginx")
    replies = [fetch(number) for number in range(200)]
    first = set(workers())
    server.kill(signal.SIGHUP)
    wait_until(lambda: len(now := workers()) == 2 and first.isdisjoint(now), "new workers")
    replies += [fetch(number) for number in range(200)]
    users = {Path("/proc", pid).stat().st_uid for pid in workers()}
    server.kill(signal.SIGQUIT)
    return replies, users, server.wait().check()


def test_nginx_with_workers_that_drop_privileges(target):
    target.write("www/page", "".join(f"line {number}\n" for number in range(5000)))
    expected, _, _ = serve_with_nginx(target, target.start)
    replies, users, done = serve_with_nginx(target, target.start_traced)
    assert replies == expected and {status for status, _ in replies} == {200, 404}
    assert done.messages == []
    assert users == {os.getuid() or 65534}
    done.capture.check_whole(least_processes=5)
    assert done.capture.under("ngx_process_events_and_timers", "allocations") > 400


@pytest.mark.costly_on("native")
def test_configure_script_with_thousands_of_processes(target):
    functions = [f"{name}{suffix}" for suffix in ("", "_r", "_l", "64", "at", "_unlocked")
                 for name in ("open", "stat", "getc", "strtod", "rand", "readdir", "toupper",
                              "link", "putc", "strerror", "mkdir", "chown", "fread")]
    target.write("configure.ac", "AC_INIT([sample], [1])\nAC_CONFIG_HEADERS([config.h])\n"
                 f"AC_CHECK_FUNCS([{' '.join(functions)}])\nAC_CHECK_SIZEOF([long])\nAC_OUTPUT\n")
    target.run(["sh", "-c", "autoconf && autoheader"]).check()
    script = "rm -f config.h; ./configure && cat config.h"
    done = target.trace_unchanged(["sh", "-c", script], timeout=600).check()
    assert "#define HAVE_RAND_R 1" in done.stdout and done.messages == []
    done.capture.check_whole(least_processes=2000)
    assert sum(process["name"] == "cc1" for process in done.capture.processes) > len(functions)
