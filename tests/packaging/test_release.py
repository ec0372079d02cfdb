"""The tarball, a clone and the Debian packages each give a memtrace that works. This is slow."""

import shutil

import pytest

from project import BUILD, JOBS, TOP, VERSION, run

TARBALL = BUILD / f"memtrace-{VERSION}.tar.gz"


def check_main_job(prefix, folder):
    """With nothing but the installed files."""
    (folder / "leak.c").write_text(
        "#include <stdlib.h>\n#include <memtrace.h>\nvoid *volatile p;\n"
        "void lose(void) { for (int i = 0; i < 100; i++) p = malloc(4096); p = 0; }\n"
        'int main(void) { memtrace_mark("go"); lose(); }\n')
    run("gcc", "-g", "-I", prefix / "include", "leak.c", "-o", "leak", cwd=folder)
    shim = next(prefix.glob("lib/**/libmemtrace.so"))
    run("./leak", cwd=folder, env={"LD_PRELOAD": str(shim), "MEMTRACE_OUTPUT": "leak.memtrace",
                                   "PATH": f"{prefix}/bin"})
    memview = prefix / "bin/memview"
    assert "main;lose 409600" in run(memview, "export", "--format=folded", "--metric=live",
                                     "leak.memtrace", cwd=folder)
    run(memview, "export", "-o", "report.html", "leak.memtrace", cwd=folder)
    assert "leak.c:4" in (folder / "report.html").read_text()


def install(source, prefix, *options):
    run("./configure", f"--prefix={prefix}", *options, cwd=source)
    run("make", JOBS, "install", cwd=source)


@pytest.fixture
def unpacked(tmp_path):
    run("tar", "xf", TARBALL, cwd=tmp_path)
    return tmp_path / f"memtrace-{VERSION}"


def test_tarball_without_gtk(unpacked, tmp_path):
    tracked = set(run("git", "ls-files", cwd=TOP).splitlines())
    missing = {name for name in tracked if not (unpacked / name).exists()}
    assert {name for name in missing if "/." not in f"/{name}"} == set()
    assert {str(path.relative_to(unpacked)) for path in unpacked.glob("tests/**/*")
            if path.is_file()} <= tracked
    install(unpacked, tmp_path / "prefix", "--without-gtk")
    shutil.rmtree(unpacked)
    check_main_job(tmp_path / "prefix", tmp_path)


def test_clone(tmp_path):
    source = tmp_path / "clone"
    run("git", "clone", "-q", TOP.as_uri(), source)
    run("autoreconf", "-fi", cwd=source)
    install(source, tmp_path / "prefix")
    assert run("git", "status", "--porcelain", cwd=source) == ""
    shutil.rmtree(source)
    check_main_job(tmp_path / "prefix", tmp_path)
    assert "Befehle" in run(tmp_path / "prefix/bin/memview", "--help", env={"LANGUAGE": "de"})


def test_debian_packages(unpacked, tmp_path):
    """One kit of each family is enough to show how they are packed."""
    kits = ["armel", "mips"]
    run("dpkg-buildpackage", "--no-sign", "-Ppkg.memtrace.kits", JOBS, cwd=unpacked,
        env={"KITS": " ".join(kits)})
    run("lintian", "--allow-root", "--fail-on", "error,warning", *tmp_path.glob("*.changes"))
    for name in "memtrace", "memtrace-dev", "memtrace-kits", "memview":
        run("dpkg-deb", "-x", *tmp_path.glob(f"{name}_*.deb"), tmp_path / "root")
    needs = run("dpkg-deb", "-f", *tmp_path.glob("memtrace_*.deb"), "Depends")
    assert [need.split()[0] for need in needs.split(",")] == ["libc6", "libzstd1"]
    check_main_job(tmp_path / "root/usr", tmp_path)
    for abi in kits:
        for name in "libmemtrace.so", "memtraced":
            packed = tmp_path / "root/usr/share/memtrace/kits" / abi / name
            assert packed.read_bytes() == (unpacked / "build/debian/kits" / abi / name).read_bytes()
