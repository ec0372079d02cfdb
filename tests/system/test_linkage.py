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
def test_shim_imports_libc_alone(target):
    assert needed(target, target.shim) == set()
    imports = symbols(target, target.shim, "--undefined-only")
    assert any("dlsym" in name for name in imports)
    banned = re.compile(r"_+tls_get_addr|_Unwind_|__aeabi_unwind|_U\w+_|unw_|__atomic_|__sync_")
    assert set(filter(banned.match, imports)) == set()


def test_shim_exports_hooks_alone(target):
    exports = symbols(target, target.shim, "--defined-only")
    assert HOOKS <= exports
    size_t = "m" if "64" in target.arch else "j"
    assert {f"_Znw{size_t}", f"_Zna{size_t}", "_ZdlPv", f"_ZdlPv{size_t}", "_ZdaPv"} <= exports
    assert {name for name in exports if name.startswith("mt_")} == set()


def test_shim_has_no_text_relocations(target):
    assert "TEXTREL" not in target.toolchain.tool("readelf", "-d", target.shim)


@pytest.mark.not_on("x86_64 glibc")
def test_collector_needs_libc_alone(target):
    assert needed(target, target.memtraced) == set()
