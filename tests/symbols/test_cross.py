"""Programs for the devices, run under qemu-user, and a whole C library against llvm-symbolizer."""

import re
from pathlib import Path

import pytest
from elf import Elf, run
from resolver import Module, list_differences, resolve
from sample import EXPECTED, EXPORTED_ONLY, NAMES_ONLY, build
from starts import measure_starts

# Name: architecture, GNU triplet, emulator, flags, and whether addresses have a mode bit.
TARGETS = {
    "thumb": ("armhf", "arm-linux-gnueabihf", "arm", "-mthumb", True),
    "arm": ("armel", "arm-linux-gnueabi", "arm", "-marm", False),
    "thumb-gold": ("armhf", "arm-linux-gnueabihf", "arm", "-mthumb -fuse-ld=gold", True),
    "aarch64": ("aarch64", "aarch64-linux-gnu", "aarch64", "", False),
    "i686": ("i686", "i686-linux-gnu", "i386", "", False),
    "mips": ("mips", "mips-linux-gnu", "mips", "", False),
    "mips-zstd": ("mips", "mips-linux-gnu", "mips", "-Wl,--compress-debug-sections=zstd", False),
    "mipsel": ("mipsel", "mipsel-linux-gnu", "mipsel", "", False),
    "mips16": ("mips", "mips-linux-gnu", "mips", "-mips16", True),
    "mips16el": ("mipsel", "mipsel-linux-gnu", "mipsel", "-mips16 -Os", True),
    "mipsn32": ("mipsn32", "mips-linux-gnu", "mipsn32", "-mabi=n32", False),
    "mips64": ("mips64", "mips64-linux-gnuabi64", "mips64", "", False),
    "mips64el": ("mips64el", "mips64el-linux-gnuabi64", "mips64el", "", False),
}


def build_for(folder, target, compiler="{}-gcc", source="calls.c"):
    arch, triplet, emulator, flags, _ = TARGETS[target]
    # The desktop's own cache of libraries means nothing to the guest's loader.
    libraries = f"/usr/{triplet}/lib" + "32" * (arch == "mipsn32")
    return build(folder, f"{compiler.format(triplet)} {flags} -rdynamic", source, arch,
                 f"qemu-{emulator} -L /usr/{triplet} -E LD_LIBRARY_PATH={libraries}")


@pytest.mark.parametrize("target", TARGETS)
def test_from_full_debug_information_down_to_none(tmp_path, target):
    _, triplet, _, _, has_mode_bit = TARGETS[target]
    sample = build_for(tmp_path, target)
    assert not has_mode_bit or all(address & 1 for address in sample.marks.values())
    assert sample.resolve() == ("", EXPECTED)
    assert "zstd" in target or sample.resolve_with_llvm() == EXPECTED  # LLVM 14 lacks zstd.

    run(f"{triplet}-objcopy", "--only-keep-debug", "app", "symbols", cwd=tmp_path)
    run(f"{triplet}-strip", "-g", sample.file)
    assert sample.resolve() == ("", NAMES_ONLY)
    run(f"{triplet}-strip", sample.file)
    assert sample.resolve() == ("", EXPORTED_ONLY)
    sample.file.write_bytes(Elf(sample.file).without_section_headers())
    assert sample.resolve() == ("", EXPORTED_ONLY)
    sample.file.unlink()
    assert sample.resolve("--debug-dir", tmp_path) == ("", EXPECTED)


@pytest.mark.parametrize("target", ["thumb", "thumb-gold", "mips", "mips64el"])
def test_a_stripped_modules_fingerprint_finds_its_original(tmp_path, target):
    arch, triplet, *_ = TARGETS[target]
    sample = build_for(tmp_path / "build", target, "{}-gcc -Wl,--build-id=none")
    stripped = tmp_path / "stripped"
    run(f"{triplet}-strip", sample.file, "-o", stripped)
    sample.module = Module.of(stripped, arch, "/usr/bin/sample-app")
    assert sample.module.build_id is None
    assert sample.resolve("--debug-dir", tmp_path / "build") == ("", EXPECTED)


@pytest.mark.parametrize("target", ["thumb", "mips", "mips64el"])
def test_clang(tmp_path, target):
    assert build_for(tmp_path, target, "clang --target={}").resolve() == ("", EXPECTED)


@pytest.mark.parametrize("target", ["thumb", "mipsel"])
def test_cxx_is_named_as_on_the_desktop(tmp_path, target):
    native = build(tmp_path / "native", "gcc", "classes.cpp")
    assert build_for(tmp_path, target, source="classes.cpp").resolve() == native.resolve()


@pytest.mark.parametrize("target", ["thumb", "mips16"])
def test_an_interrupted_first_instruction(tmp_path, target):
    sample = build_for(tmp_path, target)
    start = int(re.search(r"(\w+) T exported", run("llvm-nm", sample.file))[1], 16)
    [[location]] = resolve(sample.module, [start | 1])[1]
    assert location.function == "exported"
    assert EXPECTED["plain"][0].line - location.line in (0, 1)


@pytest.mark.parametrize("flags, code", [
    ("-mips32r2", ".loc 1 2\njalr $25\n.loc 1 3\nnop"),
    ("-mips32r6", ".loc 1 1\nnop\n.loc 1 2\njalrc $25"),
], ids=["delay-slot", "compact"])
def test_a_mips_call_is_told_from_its_neighbours(tmp_path, flags, code):
    (tmp_path / "lib.s").write_text(f'.set noreorder\n.file 1 "a.c"\n{code}\n.loc 1 4\nnop\n')
    run("mips-linux-gnu-as", flags, "-KPIC", "-gdwarf-4", "lib.s", "-o", "lib.o", cwd=tmp_path)
    run("mips-linux-gnu-ld", "-shared", "lib.o", "-o", "lib.so", cwd=tmp_path)
    start = Elf(tmp_path / "lib.so").sections()[".text"].address
    warning, [chain] = resolve(Module.of(tmp_path / "lib.so", "mips"), [start + 8], "--return")
    assert (warning, chain[0].line) == ("", 2)


@pytest.mark.parametrize("target", ["thumb", "aarch64"])
def test_mapping_symbols_are_not_names(tmp_path, target):
    sample = build_for(tmp_path, target, "{}-gcc -g0")
    assert " $d" in run("readelf", "-s", sample.file)
    text = Elf(sample.file).sections()[".text"]
    chains = resolve(sample.module, range(text.address, text.address + text.size))[1]
    names = {chain[0].function for chain in chains}
    assert {"exported", "hidden"} <= names and not any("$" in name for name in names)


@pytest.mark.parametrize("target", ["thumb", "arm", "mips", "aarch64"])
def test_calls_in_a_stripped_static_program_group_by_function(tmp_path, target):
    arch, triplet, *_ = TARGETS[target]
    file = tmp_path / "app"
    run(f"{triplet}-gcc", "-static", "-xc", "-", "-o", file, stdin="int main(void) { return 0; }")
    outcomes = measure_starts(arch, triplet, file, file)
    assert outcomes["grouped"] > 0.95 * outcomes.total() > 1000, outcomes
    assert outcomes["merged"] < 0.002 * outcomes.total(), outcomes


def test_llvm_agrees_on_every_call_in_libc():
    libc = Path("/lib/x86_64-linux-gnu/libc.so.6")
    code = run("objdump", "-d", "--no-show-raw-insn", libc)
    calls = [int(address, 16) for address in re.findall(r"(\w+):\tcall ", code)]
    module = Module.of(libc)
    debug = f"/usr/lib/debug/.build-id/{module.build_id[:2]}/{module.build_id[2:]}.debug"
    warning, chains = resolve(module, calls)
    assert warning == "" and sum(len(chain) > 1 for chain in chains) > 1000
    assert list_differences(Path(debug), calls, chains) == []
