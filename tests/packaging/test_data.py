"""The files under data/, each with its validator where Debian has one."""

import hashlib
import re
import shutil
import subprocess

import pytest

from project import BUILD, TOP, VERSION, memview_commands, run

DESKTOP = TOP / "data/desktop"
RECIPES = ["data/buildroot/package/memtrace/memtrace.mk", f"data/yocto/memtrace_{VERSION}.bb",
           "data/openwrt/Makefile", "debian/rules"]


def complete(line, folder):
    words = line.split(" ")
    script = f"""
        . /usr/share/bash-completion/bash_completion; . "{TOP}/data/completion/$1"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE=$* COMP_POINT={len(line)}
        "_$1" "{BUILD}/$1" 2>/dev/null; echo "${{COMPREPLY[@]}}" """
    return run("bash", "-c", script, "bash", *words, cwd=folder).split()


def test_desktop_file_icon_and_appstream(tmp_path):
    assert run("desktop-file-validate", DESKTOP / "memview.desktop") == ""
    run("appstreamcli", "validate", "--no-net", *DESKTOP.glob("*.metainfo.xml"))
    run("rsvg-convert", "-o", tmp_path / "icon.png", DESKTOP / "memview.svg")


def test_a_capture_is_known_by_its_content(tmp_path):
    (tmp_path / "mime/packages").mkdir(parents=True)
    shutil.copy(DESKTOP / "memview.xml", tmp_path / "mime/packages")
    folders = {"XDG_DATA_HOME": str(tmp_path), "XDG_DATA_DIRS": str(tmp_path)}
    assert run("update-mime-database", tmp_path / "mime", env=folders) == ""
    run(BUILD / "memtraced", "run", "-o", tmp_path / "nameless", "--", "true")
    text = run("gio", "info", "-a", "standard::content-type", tmp_path / "nameless", env=folders)
    assert f"MimeType={text.split()[-1]};" in (DESKTOP / "memview.desktop").read_text()


@pytest.mark.parametrize("line, words", [
    ("memview re", ["record", "report"]), ("memview check --max-p", ["--max-peak"]),
    ("memview report --max-p", []), ("memview export --format call", ["callgrind"]),
    ("memview report a.", ["a.memtrace"]), ("memview report --sysroot ", ["rootfs"]),
    ("memtraced sta", ["status"]), ("memtraced run --out", ["--output"])])
def test_completion(tmp_path, line, words):
    (tmp_path / "a.memtrace").touch()
    (tmp_path / "rootfs").mkdir()
    assert complete(line, tmp_path) == words


def test_completion_knows_every_command_and_metric(tmp_path):
    (tmp_path / "empty").mkdir()
    assert complete("memview ", tmp_path / "empty") == memview_commands()
    (tmp_path / "file").write_bytes(b"\x89MTRACE\n\x01")
    refusal = subprocess.run([BUILD / "memview", "report", "--metric=?", tmp_path / "file"],
                             capture_output=True, text=True, env={"LC_ALL": "C.UTF-8"}).stderr
    assert set(complete("memview report --metric ", tmp_path)) == set(
        refusal.split("metrics are ")[1].strip().split(", "))
    run("shellcheck", *(TOP / "data/completion").iterdir())


@pytest.mark.parametrize("recipe", RECIPES)
def test_recipes_give_options_that_configure_has(recipe):
    given = re.findall(r"--(?:with|without|enable|disable)-([\w-]+)", (TOP / recipe).read_text())
    known = re.findall(r"AC_ARG_\w+\(\[([\w-]+)\]", (TOP / "configure.ac").read_text())
    assert given and set(given) <= set(known)


def test_recipes_have_this_version_and_licence():
    buildroot, yocto, openwrt = ((TOP / recipe).read_text() for recipe in RECIPES[:3])
    assert f"MEMTRACE_VERSION = {VERSION}\n" in buildroot and f"PKG_VERSION:={VERSION}\n" in openwrt
    assert hashlib.md5((TOP / "LICENSE").read_bytes()).hexdigest() in yocto
    assert (TOP / "debian/changelog").read_text().startswith(f"memtrace ({VERSION}) ")


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    """As they are installed for a prefix that is the build folder."""
    root = tmp_path_factory.mktemp("root")
    run("make", "install-dist_servicesDATA", "install-dist_servicesSCRIPTS", "install-data-hook",
        f"servicesdir={root}", f"bindir={BUILD}", f"libdir={BUILD}", cwd=BUILD)
    return {path.name: path.read_text() for path in root.iterdir()}


def test_installed_services_name_the_installed_files(services):
    for name, text in services.items():
        paths = set(re.findall(r"/[^\s='\"]*/(?:memtraced|libmemtrace\.so)(?=\s)", text))
        paths -= {"/etc/init.d/memtraced", "/etc/default/memtraced"}
        assert paths and paths <= {f"{BUILD}/memtraced", f"{BUILD}/libmemtrace.so"}, name


def test_the_command_for_procd_outlasts_its_own_preload(services):
    """procd sets LD_PRELOAD after the service's variables, and then runs the command."""
    advice = re.search(r"procd_set_param command (.*\\\n.*) ARGUMENTS", services["memtraced.procd"])
    command = advice[1].replace("\n#", "\n")
    maps = run("sh", "-c", f"PROG=cat; LD_PRELOAD=libm.so.6 {command} /proc/self/maps")
    assert f"{BUILD}/libmemtrace.so" in maps
