"""A booted board. Each request is one connection to board-agent through a forwarded port."""

import itertools
import os
import select
import shlex
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from .job import Machine, wait_until
from .local import free_port
from .paths import SCRIPTS

LIFETIME_SECONDS = 3600
FORWARDED_PORTS = 8


def quote(path: Path) -> str:
    return shlex.quote(str(path))


def write_command(path: Path, size: int) -> str:
    folder = quote(path.parent)
    return (f"{{ [ -d {folder} ] || mkdir -p {folder}; }} && "
            f"dd of={quote(path)} bs=64k count={size} iflag=count_bytes,fullblock")


class Board(Machine):
    def __init__(self, arch: str, *options: str) -> None:
        ports: set[int] = set()
        while len(ports) <= FORWARDED_PORTS:
            ports.add(free_port())
        forwards = [word for port in ports for word in ("--forward", f"{port}:{port}")]
        self._agent_port = ports.pop()
        self._ports = itertools.cycle(ports)
        self._installed: set[Path] = set()
        self._connections: dict[int, socket.socket] = {}
        self._statuses: dict[int, int] = {}
        self._folder = Path(tempfile.mkdtemp(prefix="memtrace-board-"))
        (self._folder / "app").mkdir()
        shutil.copy(Path(__file__).with_name("board-agent"), self._folder / "app")
        # The forwarder's own connections must not take a port that a test will listen on.
        serve = ("echo 10000 30000 >/proc/sys/net/ipv4/ip_local_port_range; echo booted; "
                 f"exec nc -ll -p {self._agent_port} -e /app/board-agent")
        with open(self._folder / "log", "wb") as log:
            self._emulator = subprocess.Popen(
                [SCRIPTS / "boards/board", arch, *options, "--add", self._folder / "app",
                 *forwards, "--timeout", str(LIFETIME_SECONDS), "--", "sh", "-c", serve],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            wait_until(self._answers, f"the {arch} board to boot", timeout=400)
            self._resident = self.shell("cd /proc; echo [0-9]*").decode().strip()
            if os.environ.get("MT_FIXED_ADDRESSES"):
                # QEMU translates a library again for each address that it is loaded at.
                self.shell("echo 0 >/proc/sys/kernel/randomize_va_space")
        except BaseException:
            self.switch_off()
            raise

    def _answers(self) -> bool:
        log = (self._folder / "log").read_text(errors="replace")
        assert self._emulator.poll() is None, f"the board stopped: {log}"
        try:
            return "booted" in log and self.shell("echo up") == b"up\n"
        except OSError:
            return False

    def switch_off(self) -> None:
        self._emulator.terminate()
        self._emulator.wait()
        shutil.rmtree(self._folder)

    def _request(self, command: str, data: bytes = b"") -> socket.socket:
        connection = socket.create_connection(("127.0.0.1", self._agent_port), timeout=120)
        connection.sendall(command.encode() + b"\0" + data)
        return connection

    def shell(self, command: str, data: bytes = b"") -> bytes:
        """Runs a command of the board's shell and returns its output. It must succeed."""
        with self._request(f"{{ {command}\n}} 2>&1; printf '\\n%s' $?", data) as connection:
            with connection.makefile("rb") as reply:
                output, _, status = reply.read().rpartition(b"\n")
        if status != b"0":
            raise OSError(f"{command} failed on the board: {output.decode(errors='replace')}")
        return output

    def spawn(self, words: list[str], env: dict[str, str], cwd: Path, streams: Path) -> int:
        command = shlex.join(["env", "-i", *(f"{k}={v}" for k, v in env.items()), *words])
        base = quote(streams)
        script = (f"cd {quote(cwd)}; : >>{base}.in; "
                  f"exec 9>&1 <{base}.in >>{base}.out 2>>{base}.err; "
                  f"echo $$ >&9; exec {command} 3>&- 4>&- 9>&-")
        connection = self._request(f"setsid sh -c {shlex.quote(script)}; echo $?")
        with connection.makefile("rb", buffering=0) as reply:
            pid = int(reply.readline())
        self._connections[pid] = connection
        self._statuses.pop(pid, None)
        return pid

    def wait(self, pid: int, timeout: float) -> int | None:
        connection = self._connections.get(pid)
        if connection and select.select([connection], [], [], timeout)[0]:
            with self._connections.pop(pid), connection.makefile("rb") as reply:
                self._statuses[pid] = int(reply.readline())
        return self._statuses.get(pid)

    def kill(self, pid: int, number: signal.Signals) -> None:
        if self.wait(pid, 0) is None:
            self.shell(f"kill -{number.name.removeprefix('SIG')} {pid}")

    def read(self, path: Path) -> bytes:
        return self.shell(f"cat {quote(path)}")

    def write(self, path: Path, data: bytes) -> None:
        self.shell(write_command(path, len(data)), data)

    def install(self, path: Path) -> None:
        if path not in self._installed:
            data = path.read_bytes()
            self.shell(f"{write_command(path, len(data))} && chmod 755 {quote(path)}", data)
            self._installed.add(path)

    def is_locked(self, path: Path) -> bool:
        inode, locks = self.shell(f"stat -c %i {quote(path)} && cat /proc/locks").split(b"\n", 1)
        return b":" + inode + b" " in locks

    def free_port(self) -> int:
        return next(self._ports)

    def enter(self, folder: Path) -> None:
        self.shell(f"mkdir -p {quote(folder)}")

    def leave(self, folder: Path) -> None:
        # Stop them all first, so that none forks meanwhile.
        self.shell(f"""cd /proc; for signal in STOP KILL; do for pid in [0-9]*; do
            case " {self._resident} $$ " in *" $pid "*) ;; *) kill -$signal $pid ;; esac
            done; done; rm -rf {quote(folder)}""")
        while self._connections:
            self._connections.popitem()[1].close()
