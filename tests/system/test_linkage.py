"""The device side needs libc alone, and the shim exports its hooks alone."""

import re

import pytest

pytestmark = pytest.mark.on("native", "qemu")

LIBC = re.compile(r"libc\.so(\.6)?|ld(-linux[-\w]*)?\.so\.\d")
HOOKS = {"malloc", "calloc", "realloc", "reallocarray", "free", "memalign", "posix_memalign",
         "aligned_alloc", "valloc", "pvalloc", "mmap", "mmap64", "munmap", "mremap", "dlclose"}


def needed(target, path):
    libraries = re.findall(r"\(NEEDED\).*\[(.*)\]", target.toolchain.tool("readelf", "-d", path))
    assert libraries
    return {library for library in libraries if not LIBC.fullmatch(library)}


def symbols(target, path, which):
    lines = target.toolchain.tool("nm", "-D", which, path).splitlines()
    return {line.split()[-1].split("@")[0] for line in lines}


@pytest.mark.unshared
def test_shim_names_no_library_and_no_version(target):
    assert not re.search("NEEDED|VERNEED", target.toolchain.tool("readelf", "-d", target.shim))
    imports = target.toolchain.tool("nm", "-D", "--undefined-only", target.shim).split()
    assert imports == ["w", "dl_iterate_phdr", "w", "environ"]


@pytest.mark.on("armhf glibc", "mipsel glibc", "i686 glibc", "armhf musl", "mipsel musl")
def test_shim_has_the_name_that_the_headers_give_each_hook(target):
    """With a 64-bit time_t or off_t, libc's headers lead a call to another symbol."""
    exports = symbols(target, target.shim, "--defined-only")
    headers = ("dirent.h dlfcn.h fcntl.h malloc.h mqueue.h pthread.h sched.h signal.h stdio.h "
               "stdlib.h string.h sys/epoll.h sys/eventfd.h sys/inotify.h sys/mman.h sys/prctl.h "
               "sys/shm.h sys/signalfd.h sys/socket.h sys/timerfd.h threads.h unistd.h").split()
    includes = "".join(f"#include <{header}>\n" for header in headers)
    flags = ["-D_FILE_OFFSET_BITS=64", "-D_TIME_BITS=64", "-c", "-w"]
    declared = target.compile(target.write("all.c", includes), *flags, "-E").read_text()
    names = sorted(exports & set(re.findall(r"(\w+) ?\(", declared)))
    source = target.write("uses.c", f"{includes}void *uses[] = {{ {', '.join(names)} }};")
    used = target.toolchain.tool("nm", "-uj", target.compile(source, *flags)).split()
    assert len(used) > 70 and set(used) <= exports


def test_shim_exports_hooks_alone(target):
    exports = symbols(target, target.shim, "--defined-only")
    assert HOOKS <= exports
    size_t = "m" if "64" in target.arch else "j"
    assert {f"_Znw{size_t}", f"_Zna{size_t}", "_ZdlPv", f"_ZdlPv{size_t}", "_ZdaPv"} <= exports
    assert {name for name in exports if name.startswith("mt_")} == set()


def test_shim_has_no_text_relocations(target):
    assert "TEXTREL" not in target.toolchain.tool("readelf", "-d", target.shim)


@pytest.mark.not_on("x86_64", "foreign")
def test_collector_needs_libc_alone(target):
    assert needed(target, target.memtraced) == set()


@pytest.mark.on("qemu mipsel glibc")
def test_nothing_uses_floating_point(target):
    """The MIPS kits have no routines for it, and would crash. In this build, each use is an
    instruction such as cvt.d.w, a call such as __floatundidf, or a conversion such as %.1f."""
    for path in target.memtraced, target.shim:
        code = target.toolchain.tool("objdump", "-d", "--no-show-raw-insn", path)
        assert "<mt_variable_find>:" in code
        assert not re.findall(r"\t[a-z.]+\.[sd](?:\.[wl])?\t|<__[a-z]+[sd]f[a-z\d]*>", code)
        texts = target.toolchain.tool("strings", "-n3", path)
        assert not re.findall(r"%\d*\.\d+[efg]", texts)
