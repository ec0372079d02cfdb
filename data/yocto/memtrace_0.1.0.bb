SUMMARY = "Heap profiler for embedded Linux"
DESCRIPTION = "LD_PRELOAD=libmemtrace.so records every allocation with its stack, \
and memtraced serves them to memview on the desktop."
SECTION = "devel"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://LICENSE;md5=246dc789d7f4825be0dcdb01d156638d"

# The tarball of `make dist` goes in a folder named files, beside this recipe.
SRC_URI = "file://memtrace-${PV}.tar.gz"

COMPATIBLE_HOST = "(x86_64|i.86|arm|aarch64|mips).*-linux"

inherit autotools bash-completion gettext pkgconfig

PACKAGECONFIG ??= ""
PACKAGECONFIG[zstd] = "--with-zstd,--without-zstd,zstd"

EXTRA_OECONF = "--disable-viewer"

# The shim is preloaded by its plain name, so it is no link for developers.
SOLIBS = ".so"
FILES_SOLIBSDEV = ""
