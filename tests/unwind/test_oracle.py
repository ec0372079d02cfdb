"""The rule derived from the code alone is the compiler's, at nearly every call site."""

import os
import re
from pathlib import Path

import pytest

from binary import Binary, output_of
from builds import VARIANTS
from corpus import write_program
from harness.toolchain import toolchain
from oracle import Score, judge

# MT_ORACLE=full tries every optimization level with both compilers, PIC and not.
FULL = os.environ.get("MT_ORACLE") == "full"
LEVELS = ["-O0", "-O2", "-Os", "-O3"]
MODELS = ["-fPIC", "-fno-pic"]

# Target: its variant, and the least share of right rules at calls and at any instruction.
LIBCS = {
    "armhf": ("armhf", 0.9999, 0.995),
    "armel": ("armel", 0.9999, 0.99),
    "mipsel": ("mipsel", 0.9999, 0.99),
    "mips64el": ("mips64el", 0.999, 0.99),
    "aarch64": ("aarch64", 0.999, 0.99),
    "x86_64": ("x86_64", 0.999, 0.99),
    "i686": ("i686", 0.999, 0.99),
}
LEAST_IN_CORPUS = {"armhf": 0.9999, "armel": 0.9999, "mipsel": 0.9999}


def require(label, score, least_share, least_count):
    print(f"{label}: {score}")
    assert score.compared >= least_count
    assert score.share >= least_share, "\n".join(score.mistakes[:20])


def libc_with_debug_sections(name, folder):
    root = toolchain(name).root
    triplet = toolchain(name).triplet.replace("i686", "i386")
    libc = root / "lib" / triplet / "libc.so.6"
    build_id = re.search(r"Build ID: (\w+)", output_of("readelf", "-n", libc))[1]
    debug = root / f"usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"
    # Inflating the debug file has reset the ABI in its header.
    output_of("eu-unstrip", "--force", "-o", folder / "libc", libc, debug)
    return folder / "libc"


@pytest.mark.parametrize("name", LIBCS)
def test_debian_libc(name, tmp_path):
    variant, at_calls, anywhere = LIBCS[name]
    binary = Binary(libc_with_debug_sections(name, tmp_path), VARIANTS[variant].abi,
                    VARIANTS[variant].triplet)
    # On armel the index is itself wrong at a few calls that are made inside a prologue.
    require(f"{name} tables", judge(binary, "table"), 0.999 if name == "armel" else 1, 3000)
    # An x86 rule takes 20 times as long to derive.
    stride = 4 if name in ("x86_64", "i686") and not FULL else 1
    require(f"{name} calls", judge(binary, stride=stride), at_calls, 12000 // stride)
    stride = 11 if FULL else 151
    require(f"{name} any instruction", judge(binary, "interrupted", stride), anywhere, 1500)


def configurations(name):
    """A quick run has two builds, whose level and model vary among ABIs."""
    compilers = ["gcc", "clang"] if VARIANTS[name].has_clang else ["gcc"]
    if FULL:
        return [(cc, level, model) for cc in compilers for level in LEVELS for model in MODELS]
    shift = list(VARIANTS).index(name)
    return [(compilers[(i + shift // 2) % len(compilers)], LEVELS[(2 * i + shift) % 4],
             MODELS[(i + shift // 4) % 2]) for i in range(2)]


@pytest.mark.parametrize("name", VARIANTS)
def test_compiled_corpus(name, tmp_path: Path):
    variant, score = VARIANTS[name], Score()
    for seed, (compiler, level, model) in enumerate(configurations(name), start=100):
        source = tmp_path / f"{seed}.c"
        source.write_text(write_program(seed, functions=40))
        program = variant.compile(compiler, source, [level, model],
                                  tmp_path / f"{name}-{compiler}{level}{model}")
        score.add(judge(Binary(program, variant.abi, variant.triplet)))
    require(f"{name} corpus", score, LEAST_IN_CORPUS.get(name.split("-")[0], 0.999), 350)
