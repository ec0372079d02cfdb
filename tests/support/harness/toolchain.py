"""Builds the device side and the test programs for a row of scripts/targets."""

import functools
import hashlib
import re
import shlex
import subprocess
from pathlib import Path

from .paths import BUILD, PROGRAMS, SCRIPTS, SOURCE, Command

DEFAULT_FLAGS = ["-O2", "-g", "-Wall", "-Wextra", "-D_GNU_SOURCE", "-pthread", f"-I{SOURCE}"]


def output_of(command: Command) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{shlex.join(words)} failed:\n{done.stderr}")
    return done.stdout.strip()


def make_once(output: Path, command: Command) -> None:
    """Runs a command that takes -o, unless its output exists. Other tests may do so meanwhile."""
    if output.exists():
        return
    output.parent.mkdir(parents=True, exist_ok=True)
    partial = Path(output_of(["mktemp", "-p", output.parent]))
    try:
        output_of([*command, "-o", partial])
        partial.chmod(0o755)
        partial.replace(output)
    finally:
        partial.unlink(missing_ok=True)


@functools.cache
def target_table() -> dict[str, list[str]]:
    """Maps each name to its other columns."""
    lines = (SCRIPTS / "targets").read_text().splitlines()
    rows = [line.split() for line in lines if line and not line.startswith("#")]
    return {row[0]: row[1:] for row in rows}


def foreign_targets() -> list[str]:
    """Those whose libc Debian 12 does not have."""
    return [name for name, columns in target_table().items() if columns[3] == "-"]


@functools.cache
def headers_text() -> bytes:
    headers = [*PROGRAMS.rglob("*.h"), *SOURCE.glob("common/*.h"), *SOURCE.glob("preload/*.h")]
    return b"".join(header.read_bytes() for header in sorted(headers))


class Toolchain:
    def __init__(self, name: str) -> None:
        words = shlex.split(output_of([SCRIPTS / "toolchain", name]))
        settings = dict(word.split("=", 1) for word in words)
        self.name = name
        self.arch = name.split("-")[0]
        self.is_foreign = name in foreign_targets()
        self.libc = settings["libc"]
        self.triplet = settings["triplet"]
        self.emulator = settings["emulator"]
        self.emulator_options: list[str] = []  # Not for a collector that the shim starts.
        self.root = Path(settings["root"])
        self.cc = settings["cc"].split()
        self.cxx = settings["cxx"].split()
        self.cache = BUILD / "tests/compiled" / name

    def build(self, *goals: str) -> Path:
        """Makes these with this target's own compiler and libc, and returns the build folder."""
        if self.name == "x86_64":
            return BUILD
        return Path(output_of([SCRIPTS / "build-device", self.name, BUILD / "device", *goals]))

    @functools.cached_property
    def products(self) -> Path:
        """The folder with libmemtrace.so and memtraced. All the libcs of an ABI share them, but
        for this machine's musl, which stands for the compilers that build the kits."""
        if self.name in (self.arch, "x86_64-musl"):
            return self.build()
        # A root that is not Debian 12's cannot run that release's dynamic collector.
        if self.is_foreign and self.emulator:
            return toolchain(self.arch).build("kit") / "kit"
        return toolchain(self.arch).products

    @functools.cached_property
    def libc_debug_folder(self) -> Path:
        """Has this machine's debug file for glibc, uncompressed. Inflating it would take most of
        the time of each memview command that prints stacks."""
        libc = f"/lib/{self.triplet}/libc.so.6"
        found = re.search(r"Build ID: (\w\w)(\w+)", self.tool("readelf", "-n", libc))
        assert found, f"{libc} has no build id"
        name = f"usr/lib/debug/.build-id/{found[1]}/{found[2]}.debug"
        folder = self.cache / "debug"
        make_once(folder / name, ["eu-elfcompress", "-qf", "-tnone", f"/{name}"])
        return folder

    def tool(self, name: str, *arguments: str | Path) -> str:
        """Runs the target's strip, readelf, nm, ... and returns what it printed."""
        return output_of([f"{self.triplet}-{name}", *arguments])

    def compile(self, source: Path, flags: Command, name: str) -> Path:
        compiler = self.cxx if source.suffix == ".cpp" else self.cc
        if not compiler:
            raise RuntimeError(f"{self.name} has no C++ library: mark the test as for glibc")
        command = [*compiler, *DEFAULT_FLAGS, *self._kernel_headers, str(source), *map(str, flags)]
        inputs = [source, *(flag for flag in flags if isinstance(flag, Path) and flag.is_file())]
        digest = hashlib.sha256(shlex.join(command).encode() + headers_text())
        for path in inputs:
            digest.update(path.read_bytes())
        output = self.cache / digest.hexdigest()[:12] / name
        make_once(output, command)
        return output

    @functools.cached_property
    def _kernel_headers(self) -> list[str]:
        """Debian's musl comes without <linux/...>, which any device's toolchain has."""
        if self.libc != "musl":
            return []
        folder = self.cache / "include"
        folder.mkdir(parents=True, exist_ok=True)
        places = [f"/usr/{self.triplet}/include", f"/usr/include/{self.triplet}", "/usr/include"]
        for name in ("linux", "asm", "asm-generic"):
            found = next(Path(place, name) for place in places if Path(place, name).is_dir())
            output_of(["ln", "-sfn", found, folder / name])
        return ["-idirafter", str(folder)]


@functools.cache
def toolchain(name: str) -> Toolchain:
    return Toolchain(name)
