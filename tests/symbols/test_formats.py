"""However a program was compiled, linked and packed, its calls resolve to their own lines."""

import os
import re
import shutil
from pathlib import Path

import pytest
from elf import Elf, run
from resolver import Location, Module, resolve, resolve_with_llvm
from sample import EXPECTED, EXPORTED_ONLY, NAMES_ONLY, build, chain_in

LIBC = Path("/lib/x86_64-linux-gnu/libc.so.6")


@pytest.mark.parametrize("compiler", [
    "gcc -fuse-ld=bfd",
    "gcc -fuse-ld=gold -no-pie -gdwarf-4",
    "gcc -fuse-ld=lld -Wl,-z,max-page-size=65536",
    "gcc -fuse-ld=lld -no-pie -Wl,--image-base=0x10000000 -gdwarf-2",
    "gcc -no-pie -Wl,-Ttext-segment=0x7000000,-z,max-page-size=65536 -gdwarf64",
    "gcc -O0 -gz=zlib",
    "gcc -gz=zlib-gnu",
    "gcc -Wl,--compress-debug-sections=zstd",
    "gcc -flto",
    "gcc -gsplit-dwarf",
    "gcc -gsplit-dwarf -gdwarf-4",
    "clang",
    "clang -flto -fuse-ld=lld",
    "clang -gsplit-dwarf -ffunction-sections",
])
def test_lines_and_inlined_frames(tmp_path, compiler):
    assert build(tmp_path, compiler).resolve() == ("", EXPECTED)


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_a_dropped_function_lends_no_lines(tmp_path, linker):
    # The linker moves its debug information to address 0, from where it covers the real code.
    (tmp_path / "dropped.h").write_text(
        "extern volatile int sink;\nstatic inline void bump(void) { sink++; }\n"
        "__attribute__((weak)) void dropped(void) {\n" + "bump();\nsink = 1;\n" * 300 + "}\n")
    sample = build(tmp_path, f"gcc -O1 -include dropped.h -ffunction-sections -fuse-ld={linker} "
                             "-Wl,--gc-sections")
    assert sample.resolve() == ("", EXPECTED)


def test_an_interrupted_address_is_not_stepped_back(tmp_path):
    sample = build(tmp_path, "gcc")
    start = int(re.search(r"(\w+) T exported", run("nm", sample.file))[1], 16)
    assert resolve(sample.module, [start])[1][0][-1].function == "exported"
    assert resolve(sample.module, [start], "--return")[1][0][-1].function != "exported"


@pytest.mark.parametrize("compiler", ["gcc", "gcc -flto", "clang"])
def test_cxx_names_are_qualified(tmp_path, compiler):
    # GCC gives inlined functions with internal linkage no mangled name, and so no parameters.
    is_clang = compiler == "clang"
    marks = {
        "static_inlined": [("shop::count" + "(int)" * is_clang, "MARK(static_inlined)"),
                           ("shop::audit(long)", "@count")],
        "anonymous": [("shop::(anonymous namespace)::Till::open" + "()" * is_clang,
                       "MARK(anonymous)"), ("shop::run(int)", "@open")],
        "method": [("shop::Shelf<int>::add(int)", "MARK(method)"), ("shop::run(int)", "@add")],
        "lambda": [("shop::run(int)::$_0::operator()() const" if is_clang
                    else "shop::run(int)::{unnamed type}::operator()", "MARK(lambda)"),
                   ("shop::run(int)", "@close")],
    }
    expected = {name: chain_in("classes.cpp", frames) for name, frames in marks.items()}
    assert build(tmp_path, compiler, "classes.cpp").resolve() == ("", expected)


def test_dwarf_names_what_the_demangler_cannot(tmp_path):
    (tmp_path / "lib.cpp").write_text('namespace ns { void f() asm("_Z9"); void f() {} }')
    run("gcc", "-g", "-shared", "-nostdlib", "lib.cpp", "-o", "lib.so", cwd=tmp_path)
    start = Elf(tmp_path / "lib.so").sections()[".text"].address
    assert resolve(Module.of(tmp_path / "lib.so"), [start])[1][0][0].function == "ns::f"


@pytest.mark.parametrize("options", [[], ["--dwarf-5"]])
def test_dwz(tmp_path, options):
    sample = build(tmp_path, "gcc", "classes.cpp")
    before = sample.resolve()
    shutil.copy(sample.file, tmp_path / "twin")
    run("dwz", *options, "-m", "common", "-M", "/usr/lib/debug/.dwz/common", "app", "twin",
        cwd=tmp_path)
    assert sample.resolve("--debug-dir", tmp_path) == before

    root = tmp_path / "root"
    (root / "usr/lib/debug/.dwz").mkdir(parents=True)
    (tmp_path / "common").rename(root / "usr/lib/debug/.dwz/common")
    assert sample.resolve("--sysroot", root) == before

    shutil.copy(sample.file, root / "usr/lib/debug/.dwz/common")
    warning, chains = sample.resolve("--sysroot", root)
    assert "dwz" in warning and "build id differs" in warning
    assert chains["method"] == [Location("shop::run(int)", "", 0)]


def test_dwz_that_shares_only_strings(tmp_path):
    for name, parameters in [("one", "void"), ("two", "void *shared")]:
        (tmp_path / f"{name}.c").write_text(f"void in_both({parameters}) {{}}")
        run("gcc", "-g", "-shared", "-nostdlib", f"{name}.c", "-o", name, cwd=tmp_path)
    run("dwz", "-m", "common", "one", "two", cwd=tmp_path)
    assert ".debug_info" not in Elf(tmp_path / "common").sections()
    start = Elf(tmp_path / "one").sections()[".text"].address
    assert resolve(Module.of(tmp_path / "one"), [start]) == (
        "", [[Location("in_both", f"{tmp_path}/one.c", 1)]])


@pytest.mark.parametrize("fate", ["missing", "stale", "fifo"])
def test_without_its_dwo_a_program_says_why_it_has_no_inlined_frames(tmp_path, fate):
    sample = build(tmp_path, "gcc -gsplit-dwarf")
    dwo = tmp_path / "app-calls.dwo"
    dwo.unlink()
    if fate == "stale":
        shutil.copy(tmp_path / "app-mark.dwo", dwo)
    if fate == "fifo":
        os.mkfifo(dwo)
    warning, chains = sample.resolve()
    assert "no inlined frames" in warning and "app-calls.dwo" in warning
    assert chains["plain"] == EXPECTED["plain"]


def test_mini_debuginfo_adds_static_functions(tmp_path):
    sample = build(tmp_path, "gcc -rdynamic")
    run("objcopy", "--only-keep-debug", "app", "mini", cwd=tmp_path)
    run("objcopy", "-S", "--keep-symbol=hidden", "mini", cwd=tmp_path)
    run("xz", "mini", cwd=tmp_path)
    run("objcopy", "-S", "--add-section", ".gnu_debugdata=mini.xz", "app", cwd=tmp_path)
    assert sample.resolve() == ("", NAMES_ONLY)


@pytest.mark.parametrize("hash_style", ["gnu", "sysv"])
def test_stripped_files(tmp_path, hash_style):
    sample = build(tmp_path, f"gcc -rdynamic -fno-toplevel-reorder -Wl,--hash-style={hash_style}")
    assert sample.marks["plain"] < sample.marks["hidden"] < sample.marks["last"]
    for option, expected in [("-g", NAMES_ONLY), ("-x", EXPORTED_ONLY), ("-s", EXPORTED_ONLY)]:
        run("strip", option, sample.file)
        assert sample.resolve() == ("", expected)
    sample.file.write_bytes(Elf(sample.file).without_section_headers())
    assert sample.resolve() == ("", EXPORTED_ONLY)


def test_a_symbol_with_no_size_ends_at_the_next(tmp_path):
    (tmp_path / "lib.s").write_text(
        ".globl bare\n.type bare,@function\nbare: .fill 8\n"
        ".type sized.cold,@function\nsized.cold: .fill 4\n.size sized.cold,4\n.fill 4\n")
    run("gcc", "-shared", "-nostdlib", "lib.s", "-o", "lib.so", cwd=tmp_path)
    start = Elf(tmp_path / "lib.so").sections()[".text"].address

    def names():
        chains = resolve(Module.of(tmp_path / "lib.so"), [start + 4, start + 8, start + 12])[1]
        return [chain[0].function for chain in chains]

    assert names() == ["bare", "sized", ""]
    run("strip", tmp_path / "lib.so")
    assert names() == ["", "", ""]


@pytest.mark.parametrize("has_debug_file", [True, False])
def test_public_names_win_among_aliases(tmp_path, has_debug_file):
    names = ["malloc", "free", "calloc", "strdup", "fopen", "mmap"]
    exports = run("nm", "-D", LIBC)
    starts = [int(re.search(rf"(\w+) . {name}@@", exports)[1], 16) for name in names]
    file = LIBC
    if not has_debug_file:
        file = tmp_path / "libc.so.6"
        run("objcopy", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", LIBC, file)
    warning, chains = resolve(Module.of(file), starts)
    assert (warning, [chain[-1].function for chain in chains]) == ("", names)
    assert all(bool(chain[-1].line) == has_debug_file for chain in chains)


def test_assembly_outside_any_function(tmp_path):
    """As in the loader's start-up, and in ARM's clone(). A label inside a function is no name."""
    (tmp_path / "lib.s").write_text(
        ".type whole, @function\nwhole: nop\ninner: nop\n.size whole, 2\nnop\nlabel: nop\n")
    run("gcc", "-shared", "-nostdlib", "-g", "lib.s", "-o", "lib.so", cwd=tmp_path)
    start = Elf(tmp_path / "lib.so").sections()[".text"].address
    chains = resolve(Module.of(tmp_path / "lib.so"), range(start, start + 4))[1]
    assert [chain[0].function for chain in chains] == ["whole", "whole", "whole", "label"]


def test_threads_share_a_module():
    text = Elf(LIBC).sections()[".text"]
    addresses = range(text.address, text.address + text.size, 997)
    alone = resolve(Module.of(LIBC), addresses)[1]
    assert resolve(Module.of(LIBC), addresses, "--threads=4")[1] == alone * 4


def test_llvm_agrees_on_every_byte_of_a_program(tmp_path):
    sample = build(tmp_path, "clang", "classes.cpp")
    text = Elf(sample.file).sections()[".text"]
    addresses = range(text.address, text.address + text.size)
    pairs = zip(resolve(sample.module, addresses)[1], resolve_with_llvm(sample.file, addresses))
    with_lines = [(ours, theirs) for ours, theirs in pairs if ours[0].line or theirs[0].line]
    assert len(with_lines) > 200
    assert [pair for pair in with_lines if pair[0] != pair[1]] == []
