"""Packages, the capture's folder, sources, the kernel, and what memview tells of its search."""

import dataclasses
import shutil
import subprocess
import zlib
from pathlib import Path

import pytest
import stream as s
from captures import body_of, capture_of, fold, functions_in, modules_in, output_of
from chunks import packed_names
from elf import run
from harness.capture import memview
from resolver import Module, resolve
from sample import DEVICE_PATH, EXPECTED, NOTHING, SAMPLES, build


@pytest.fixture(autouse=True)
def capture(app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("captures").mkdir()
    Path("captures/a").write_bytes(capture_of(app))
    return "captures/a"


def put(source, target):
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def address_of(name, file):
    return next(int(row[:16], 16) for row in run("nm", file).splitlines() if row[19:] == name)


def make_deb(app, path, compression="xz"):
    build_id = app.module.build_id
    put(app.file.parent / "app.debug",
        f"tree/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
    Path("tree/DEBIAN").mkdir(mode=0o755)
    Path("tree/DEBIAN/control").write_text(
        "Package: app-dbgsym\nVersion: 1\nArchitecture: all\nMaintainer: none\n"
        f"Description: none\nBuild-Ids: 0123 {build_id}\n")
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    run("dpkg-deb", f"-Z{compression}", "-z1", "--build", "tree", path)


@pytest.mark.parametrize("path, compression, option", [
    ("app.deb", "xz", "app.deb"), ("app.ddeb", "zstd", "app.ddeb"),
    ("pool/a/app.ddeb", "gzip", "pool"),
])
def test_a_debian_package(app, path, compression, option):
    make_deb(app, path, compression)
    for _ in "unpacked", "cached":
        assert app.resolve("--debug-dir", option) == ("", EXPECTED)


def test_an_ipk_whose_entry_leads_out_of_its_folder(app, tmp_path):
    run("tar", "-czPf", "data.tar.gz", f"--transform=s,.*,../../../../../../..{tmp_path}/escaped,",
        app.file)
    run("tar", "-czf", "app.ipk", "./data.tar.gz")
    assert app.resolve("--debug-dir", "app.ipk") == ("", EXPECTED)
    assert not Path("escaped").exists()


@pytest.mark.parametrize("kept", [3, -400])
def test_a_damaged_package_is_named(app, kept):
    make_deb(app, "app.deb")
    Path("app.deb").write_bytes(Path("app.deb").read_bytes()[:kept])
    warning, found = app.resolve("--debug-dir", "app.deb")
    assert "app.deb” cannot be unpacked" in warning and found == NOTHING


@pytest.mark.parametrize("place", ["any-name", ".debug/x", "usr/bin/sample-app", "app.deb"])
def test_beside_the_capture(app, capture, place):
    if place == "app.deb":
        make_deb(app, "captures/app.deb")
    else:
        put(app.file, f"captures/{place}")
    assert functions_in(app, capture) == fold(EXPECTED)


def test_modules_tells_all_that_was_tried(app, capture, tmp_path):
    put("/bin/true", f"root{DEVICE_PATH}")
    put(app.file, "build/renamed")
    options = ["--sysroot", "root", "--debug-dir", "build", capture]
    [module] = modules_in(*options)
    assert (module["path"], module["build_id"], module["symbols"], module["file"]) == (
        DEVICE_PATH, app.module.build_id, "lines", f"{tmp_path}/build/renamed")
    verdicts = {entry["path"]: entry["verdict"] for entry in module["tried"]}
    assert verdicts[DEVICE_PATH] == "absent" and verdicts[module["file"]] == "used"
    assert f"! {tmp_path}/root{DEVICE_PATH} is from another build" in output_of("modules", *options)
    assert f"- {DEVICE_PATH} does not exist" in output_of("modules", capture)


def test_a_pack_opens_with_no_files_and_can_be_packed_again(app, capture):
    output_of("pack", "--debug-dir", app.file, "-o", "packed", capture)
    packed = Path("packed").read_bytes()
    assert packed_names(packed) == {(1, app.marks[mark]): EXPECTED[mark] for mark in app.marks}
    done = memview("report", "--json", "packed")
    assert done.stderr == ""
    assert done.stdout == output_of("report", "--json", "--debug-dir", app.file, capture)
    output_of("pack", "-o", "packed", "packed")
    assert Path("packed").read_bytes() == packed


def test_better_files_win_over_a_pack(app, capture):
    put(app.file.parent / "stripped", "files/stripped")
    output_of("pack", "--debug-dir", "files", "-o", "packed", capture)
    start = address_of("hidden", app.file)
    assert functions_in(app, "packed")["hidden"] == f"sample-app+{start:#x}"
    assert functions_in(app, "--debug-dir", app.file, "packed") == fold(EXPECTED)


def test_a_pack_with_megabytes_of_long_names_is_read_whole(app):
    name = b"f" * 1000
    filler = subprocess.run(["zstd"], input=(s.varints(1000) + name) * 1000, check=True,
                            capture_output=True).stdout
    chunk = s.varints(24, 1, 1002 * 1000, len(filler)) + filler
    rows = b"".join(s.varints(address, 1, 0, 1, 20_000, 0, 0) for address in app.marks.values())
    head = s.HEADER + (chunk + zlib.crc32(chunk).to_bytes(4, "little")) * 20
    body = capture_of(app)[len(s.HEADER):]
    Path("packed").write_bytes(head + s.chunk(25, s.varints(1, 3, 0) + rows) + body)
    folded = output_of("export", "--format", "folded", "--metric", "live", "packed")
    assert folded.split() == [name.decode(), "10"]
    Path("packed").write_bytes(head + s.chunk(25, s.varints(1, 3, 0) + rows[:-1]) + body)
    assert "damaged" in modules_in("packed")[0]["warning"]


def test_a_pack_keeps_a_warning(app):
    unsure = dataclasses.replace(app.module, path=str(app.file), build_id=None)
    Path("unsure").write_bytes(capture_of(dataclasses.replace(app, module=unsure)))
    output_of("pack", "-o", "packed", "unsure")
    assert "may be wrong" in modules_in("packed")[0]["warning"]


@pytest.mark.parametrize("built_in, place, options", [
    ("/gone/app", "src/calls.c", "--source-map=/gone/ap=. --source-map=/gone/app/=src"),
    ("./lib", "src/lib/calls.c", "--source-map=.=src"),
    ("/usr/src/debug/app", "root/usr/src/debug/app/calls.c", "--sysroot=root"),
    ("/gone/app/lib", "tree/lib/calls.c", "--debug-dir=tree"),
    ("/gone/app", None, "--debug-dir=other --source-map=/gone/ap=other"),
])
def test_sources(tmp_path, built_in, place, options):
    sample = build(tmp_path / "build", f"gcc -fdebug-prefix-map={SAMPLES}={built_in} "
                                       f"-fdebug-prefix-map={tmp_path}/build=.")
    for path in place or "other/p/calls.c", "other/calls.c":
        put(SAMPLES / "calls.c", path)
    found = sample.resolve("--sources", *options.split())[1]["plain"][0].file
    assert Path(found).samefile(place) if place else found == ""


def test_rust_and_cxx_symbols_are_demangled():
    names = {
        "_ZN4core3ptr13drop_in_place17h0123456789abcdefE.llvm.42": "core::ptr::drop_in_place",
        "_ZN33_$LT$a..cold..T$u20$as$u20$Tr$GT$3run17h0123456789abcdefE": "<a::cold::T as Tr>::run",
        "_RNvNtCs1234_5crate6module4leak": "crate::module::leak",
        "_ZN1a1bIiEEvT_.cold": "void a::b<int>(int)",
    }
    Path("lib.s").write_text("".join(f'.type "{name}", @function\n"{name}": ret\n'
                                     f'.size "{name}", 1\n' for name in names))
    run("gcc", "-shared", "-nostdlib", "-Wl,-Ttext=0x5000", "lib.s", "-o", "lib.so")
    chains = resolve(Module.of(Path("lib.so").resolve()), range(0x5000, 0x5000 + len(names)))[1]
    assert [chain[0].function for chain in chains] == list(names.values())


def test_kernel_frames_get_lines_from_vmlinux(app):
    kernel = build(Path("kernel").resolve(), "gcc -Wl,--defsym=_stext=exported")
    start = address_of("_stext", kernel.file)
    offsets = [(address - start) % 2**32 for address in kernel.marks.values()]
    module = Module("[kernel]", "i686", kernel.module.build_id, None, [])
    sent = s.chunk(20, s.varints(1, offsets[0] - 1, 1, 4) + b"sent" + s.varints(0))
    Path("cpu").write_bytes(s.HEADER + s.segment() + s.sync() + body_of(module, offsets)
                            + s.record(27, 1) + sent + s.END)
    assert functions_in(kernel, "--vmlinux", kernel.file, "cpu") == fold(EXPECTED)
    assert functions_in(kernel, "--vmlinux", app.file, "cpu")[[*kernel.marks][0]] == "sent"
    assert "another build" in modules_in("--vmlinux", app.file, "cpu")[0]["warning"]
    assert modules_in("cpu")[0]["warning"] is None
