"""Files are found wherever they may be, and used only if they are the module that ran."""

import dataclasses
import os
import random
import shutil

import pytest
from elf import Elf, run
from resolver import UNKNOWN, Module, resolve
from sample import DEVICE_PATH, EXPECTED, EXPORTED_ONLY, NAMES_ONLY, NOTHING, build_for_device


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    flags = {"id": "", "no id": "-Wl,--build-id=none",
             "rebuilt id": "-O1", "rebuilt no id": "-O1 -Wl,--build-id=none"}
    return {name: build_for_device(tmp_path_factory.mktemp("build"), flags[name]) for name in flags}


@pytest.fixture(params=["id", "no id"])
def kind(request):
    return request.param


def put(sample, name, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(sample.file.parent / name, target)


def with_module(sample, **changes):
    return dataclasses.replace(sample, module=dataclasses.replace(sample.module, **changes))


@pytest.mark.parametrize("place", ["usr/bin/sample-app", "bin/sample-app"])
def test_by_path_in_the_sysroot(samples, kind, tmp_path, place):
    put(samples[kind], "app", tmp_path / place)
    assert samples[kind].resolve("--sysroot", tmp_path) == ("", EXPECTED)


@pytest.mark.parametrize("path", ["{}/usr/bin/sample-app", "/usr/bin/sample-app (deleted)"])
def test_other_spellings_of_the_path(samples, kind, tmp_path, path):
    put(samples[kind], "stripped", tmp_path / "usr/bin/sample-app")
    put(samples[kind], "app.debug", tmp_path / "usr/lib/debug/usr/bin/app.debug")
    sample = with_module(samples[kind], path=path.format(tmp_path))
    assert sample.resolve("--sysroot", tmp_path) == ("", EXPECTED)


def test_a_desktop_path_outside_the_sysroot(samples, kind, tmp_path):
    sample = with_module(samples[kind], path=str(samples[kind].file))
    assert sample.resolve("--sysroot", tmp_path) == ("", EXPECTED)


@pytest.mark.parametrize("target", ["/opt/real", "../../../../../../../../../../opt/real"])
def test_links_stay_inside_the_sysroot(samples, tmp_path, target):
    put(samples["id"], "app", tmp_path / "opt/real/sample-app")
    (tmp_path / "usr").mkdir()
    (tmp_path / "usr/bin").symlink_to(target)
    assert samples["id"].resolve("--sysroot", tmp_path) == ("", EXPECTED)


def test_an_absolute_link_does_not_reach_the_desktop(samples, tmp_path):
    (tmp_path / "usr/bin").mkdir(parents=True)
    (tmp_path / "usr/bin/sample-app").symlink_to(samples["id"].file)
    warning, chains = samples["id"].resolve("--sysroot", tmp_path)
    assert DEVICE_PATH in warning and chains == NOTHING


def test_only_the_debug_file_by_build_id(samples, tmp_path):
    build_id = samples["id"].module.build_id
    put(samples["id"], "app.debug",
        tmp_path / f"usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
    assert samples["id"].resolve("--sysroot", tmp_path) == ("", EXPECTED)


def test_a_debug_file_alone_cannot_be_checked_by_fingerprint(samples, tmp_path):
    put(samples["no id"], "app.debug", tmp_path / "sample-app.debug")
    warning, chains = samples["no id"].resolve("--debug-dir", tmp_path)
    assert "no code to compare" in warning and chains == NOTHING


def test_under_any_name_deep_in_the_second_debug_dir(samples, kind, tmp_path):
    put(samples["rebuilt " + kind], "app", tmp_path / "first/sample-app")
    put(samples[kind], "stripped", tmp_path / "first/target/usr/bin/sample-app")
    put(samples[kind], "app", tmp_path / "second/a/b/.libs/other")
    (tmp_path / "second/a/loop").symlink_to("..")
    os.mkfifo(tmp_path / "second/fifo")
    options = ["--debug-dir", tmp_path / "first", "--debug-dir", tmp_path / "second"]
    assert samples[kind].resolve(*options) == ("", EXPECTED)


@pytest.mark.parametrize("place", ["usr/bin", "usr/bin/.debug", "usr/lib/debug/bin"])
def test_by_debuglink(samples, kind, tmp_path, place):
    put(samples[kind], "stripped", tmp_path / "usr/bin/sample-app")
    put(samples[kind], "app.debug", tmp_path / place / "app.debug")
    assert samples[kind].resolve("--sysroot", tmp_path) == ("", EXPECTED)


def test_a_debuglink_with_the_binarys_own_name(samples, kind, tmp_path):
    debug = put(samples[kind], "app.debug", tmp_path / "usr/bin/.debug/sample-app")
    run("objcopy", "-S", f"--add-gnu-debuglink={debug}", samples[kind].file,
        tmp_path / "usr/bin/sample-app")
    assert samples[kind].resolve("--sysroot", tmp_path) == ("", EXPECTED)
    assert samples[kind].resolve("--debug-dir", tmp_path / "usr") == ("", EXPECTED)


def test_a_decoy_loses_to_the_match(samples, kind, tmp_path):
    put(samples[kind], "stripped", tmp_path / "usr/bin/sample-app")
    decoy = put(samples["rebuilt " + kind], "app.debug", tmp_path / "usr/bin/app.debug")
    warning, chains = samples[kind].resolve("--sysroot", tmp_path)
    assert f"“{decoy}” is from another build" in warning and chains == EXPORTED_ONLY

    put(samples[kind], "app.debug", tmp_path / "usr/lib/debug/usr/bin/app.debug")
    assert samples[kind].resolve("--sysroot", tmp_path) == ("", EXPECTED)


@pytest.mark.parametrize("option", ["--sysroot", "--debug-dir"])
def test_a_rebuilt_copy_gives_a_warning_and_no_names(samples, kind, tmp_path, option):
    copy = put(samples["rebuilt " + kind], "app", tmp_path / "usr/bin/sample-app")
    warning, chains = samples[kind].resolve(option, tmp_path)
    assert f"“{copy}” is from another build" in warning and chains == NOTHING


def test_one_changed_byte_of_code_fails_the_fingerprint(samples, tmp_path):
    elf = Elf(samples["no id"].file)
    data = bytearray(elf.data)
    data[elf.sections()[".text"].offset] ^= 1
    (tmp_path / "sample-app").write_bytes(data)
    warning, chains = samples["no id"].resolve("--debug-dir", tmp_path)
    assert "its code differs" in warning and chains == NOTHING


def test_no_section_headers_and_no_build_id(samples, tmp_path):
    stripped = Elf(samples["no id"].file.parent / "stripped")
    (tmp_path / "other").write_bytes(stripped.without_section_headers())
    assert samples["no id"].resolve("--debug-dir", tmp_path) == ("", EXPORTED_ONLY)


def test_segments_alone_are_accepted_with_a_warning(samples, tmp_path):
    sample = with_module(samples["no id"], fingerprint=None)
    put(sample, "app", tmp_path / "usr/bin/sample-app")
    warning, chains = sample.resolve("--sysroot", tmp_path)
    assert "may be wrong" in warning and chains == EXPECTED
    assert with_module(sample, segments=[]).resolve("--sysroot", tmp_path)[1] == NOTHING

    put(samples["rebuilt no id"], "app", tmp_path / "usr/bin/sample-app")
    warning, chains = sample.resolve("--sysroot", tmp_path)
    assert "its segments differ" in warning and chains == NOTHING


def test_a_prelinked_module_is_not_matched_with_its_original(samples):
    moved = [s._replace(address=s.address + 0x41000000) for s in samples["id"].module.segments]
    warning, _ = with_module(samples["id"], path=str(samples["id"].file), segments=moved).resolve()
    assert "other addresses" in warning


@pytest.mark.parametrize("arch", ["armhf", "i686", "mips64el"])
def test_another_architecture(samples, tmp_path, arch):
    copy = put(samples["id"], "app", tmp_path / "usr/bin/sample-app")
    warning, chains = with_module(samples["id"], arch=arch).resolve("--sysroot", tmp_path)
    assert f"“{copy}” is for another architecture" in warning and chains == NOTHING


def test_the_vdso_needs_no_warning():
    assert resolve(Module("[vdso]", "x86_64", "0123", None, []), [0x800]) == ("", [UNKNOWN])


@pytest.mark.parametrize("make, complaint", [
    (os.mkfifo, "is not a regular file"),
    (os.mkdir, "is not a regular file"),
    (lambda path: path.symlink_to(path), "cannot be read"),
    (lambda path: path.touch(), "is not an ELF file"),
    (lambda path: path.write_text("#!/bin/sh\n"), "is not an ELF file"),
    (lambda path: path.write_bytes(b"\x7fELF\2\1\1"), "is damaged"),
], ids=["fifo", "folder", "loop", "empty", "script", "stub"])
def test_what_is_not_an_elf_file(samples, tmp_path, make, complaint):
    make(tmp_path / "app")
    warning, chains = with_module(samples["id"], path=str(tmp_path / "app")).resolve()
    assert f"“{tmp_path}/app” {complaint}" in warning and chains == NOTHING


@pytest.mark.parametrize("path", ["", "/", "/bad-\udcff", "/x" * 2048, "../" * 1300],
                         ids=["empty", "root", "not-utf-8", "long", "dots"])
def test_odd_paths(samples, tmp_path, path):
    sample = with_module(samples["id"], path=path, build_id="7f")
    warning, chains = sample.resolve("--sysroot", tmp_path, "--debug-dir", tmp_path / "absent")
    assert warning.startswith("No symbols") and chains == NOTHING


def resolve_damaged(sample, folder, data):
    (folder / "app").write_bytes(data)
    return with_module(sample, path=str(folder / "app")).resolve()


def test_a_file_that_is_cut_short(samples, tmp_path):
    data = samples["id"].file.read_bytes()
    warning, chains = resolve_damaged(samples["id"], tmp_path, data[:-100])
    assert f"“{tmp_path}/app” is damaged" in warning and chains == EXPORTED_ONLY


@pytest.mark.parametrize("name", [".debug_info", ".debug_abbrev", ".debug_line"])
def test_a_damaged_debug_section_is_reported(samples, tmp_path, name):
    elf = Elf(samples["id"].file)
    _, start, size = elf.sections()[name]
    data = elf.data[:start] + b"\xee" * size + elf.data[start + size:]
    warning, chains = resolve_damaged(samples["id"], tmp_path, data)
    assert f"“{tmp_path}/app” is damaged" in warning
    assert chains["plain"] == NAMES_ONLY["plain"]


def test_random_damage_never_crashes(samples, tmp_path):
    elf = Elf(samples["id"].file)
    positions = [*range(elf.headers_end), *range(elf.sections()[".debug_info"].offset,
                                                 len(elf.data))]
    generator = random.Random(1)
    for _ in range(60):
        data = bytearray(elf.data)
        for position in generator.sample(positions, 20):
            data[position] = generator.randrange(256)
        assert resolve_damaged(samples["id"], tmp_path, data)[1].keys() == EXPECTED.keys()
