"""The unwinder runs on a traced program's stack, so its deepest chain of calls must be small."""

import re
import subprocess

import pytest

from harness.paths import SOURCE
from harness.toolchain import toolchain

# Saved registers are most of it, and 64-bit ones take more.
LIMITS = {"armhf": 600, "mipsel": 600, "aarch64": 750, "x86_64": 750, "mips64el": 750}
# The files of each ABI's own, and the folder of its analyser.
FAMILIES = {"armhf": ("arm|thumb", "code"), "mipsel": ("mips", "code"),
            "aarch64": ("aarch64", "code"), "x86_64": ("x86", "x86"),
            "mips64el": (r"-mips\.c", "code")}


def sources_of(name):
    family, analyser = FAMILIES[name]
    top = SOURCE / "common/unwind"
    return [path for folder in (top, top / "base", top / analyser) for path in folder.glob("*.c")
            if not re.match("arch-|decode-|arm-", path.name) or re.search(family, path.name)]


def call_graph(name, folder):
    level = "-Os" if name.startswith(("arm", "mips")) else "-O2"  # As in local.mk.
    subprocess.run([*toolchain(name).cc, level, "-fPIC", "-fvisibility=hidden", f"-I{SOURCE}", "-c",
                    "-fcallgraph-info=su", *sources_of(name)], cwd=folder, check=True)
    text = "".join(path.read_text() for path in folder.glob("*.ci"))
    sizes = {title: int(size) for title, size
             in re.findall(r'title: "([^"]+)" label: "[^"]*\\n(\d+) bytes', text)}
    callees = {title: set() for title in sizes}
    for caller, callee in re.findall(r'sourcename: "([^"]+)" targetname: "([^"]+)"', text):
        callees[caller].add(callee)
    return sizes, callees


def indirect_targets(caller, sizes):
    """What a call through MtArch or MtIsa can reach."""
    def named(functions):
        return [title for title in sizes if re.match(functions, title.split(":")[-1])]

    if caller == "mt_walk_decode":
        return named("decode$")
    if "/code/" in caller or caller.startswith(("mt_prologue", "mt_analyse")):
        return [title for title in named("prologue_at|is_boundary") if "/decode-" in title]
    checks = named("follows_|sigreturn_at|is_(thread|context)_start|mt_exidx_find_rule")
    if re.search("mt_unwind_find_rule|consider_code", caller):
        return checks + named("mt_analyse$|mt_x86_analyse|mt_entry_contains|is_process_start")
    return checks


@pytest.mark.parametrize("name", LIMITS)
def test_stack_use(name, tmp_path):
    sizes, callees = call_graph(name, tmp_path)

    def deepest(title):
        reached = [callee for callee in callees[title] if callee in sizes]
        if "__indirect_call" in callees[title]:
            reached += indirect_targets(title, sizes)
        size, chain = max(map(deepest, reached), default=(0, []))
        return size + sizes[title], [f"{title.split(':')[-1]} {sizes[title]}", *chain]

    size, chain = max(deepest(title) for title in sizes if title.startswith("mt_unwind_"))
    print(f"{name}: {size} bytes: {chain}")
    assert size <= LIMITS[name], chain
