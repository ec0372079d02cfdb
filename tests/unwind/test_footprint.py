"""The unwinder runs on a traced program's stack, so its deepest chain of calls must be small."""

import re
import subprocess

import pytest

from harness.paths import SOURCE
from harness.toolchain import toolchain

# The chain is 8 calls deep, so saved registers are most of it, and 64-bit ones take more.
LIMITS = {"armhf": 600, "mipsel": 600, "aarch64": 704, "x86_64": 704, "mips64el": 752}
FAMILIES = {"armhf": "-arm|-thumb", "mipsel": "-mips", "aarch64": "-aarch64", "x86_64": "-x86",
            "mips64el": r"-mips\.c"}


def call_graph(name, folder):
    sources = sorted((SOURCE / "common/unwind").rglob("*.c"))
    subprocess.run([*toolchain(name).cc, "-O2", "-fPIC", "-fvisibility=hidden", f"-I{SOURCE}", "-c",
                    "-fcallgraph-info=su", *sources], cwd=folder, check=True)
    text = "".join(path.read_text() for path in folder.glob("*.ci"))
    sizes = {title: int(size) for title, size
             in re.findall(r'title: "([^"]+)" label: "[^"]*\\n(\d+) bytes', text)}
    callees = {title: set() for title in sizes}
    for caller, callee in re.findall(r'sourcename: "([^"]+)" targetname: "([^"]+)"', text):
        callees[caller].add(callee)
    return sizes, callees


def indirect_targets(caller, sizes, family):
    """What a call through MtArch or MtIsa can reach on this architecture."""
    def named(files, functions):
        return [title for title in sizes if re.search(f"({files})[^/]*:({functions})", title)]

    if caller == "mt_decode":
        return named(family, "decode$")
    if "/code/" in caller or caller.startswith(("mt_prologue", "mt_analyse")):
        return named(family, "prologue_at|is_boundary")
    return named(family, "follows_|sigreturn_at|is_") + ["mt_exidx_find_rule"]


@pytest.mark.parametrize("name", LIMITS)
def test_stack_use(name, tmp_path):
    sizes, callees = call_graph(name, tmp_path)
    family = FAMILIES[name]

    def deepest(title):
        reached = [callee for callee in callees[title] if callee in sizes]
        if "__indirect_call" in callees[title]:
            reached += indirect_targets(title, sizes, family)
        size, chain = max(map(deepest, reached), default=(0, []))
        return size + sizes[title], [f"{title.split(':')[-1]} {sizes[title]}", *chain]

    size, chain = max(deepest(title) for title in sizes if title.startswith("mt_unwind_"))
    print(f"{name}: {size} bytes: {chain}")
    assert size <= LIMITS[name], chain
