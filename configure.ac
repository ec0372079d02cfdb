AC_PREREQ([2.69])
AC_INIT([memtrace], [0.1.0])
AC_CONFIG_SRCDIR([common/format.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AS
: ${AR_FLAGS=cr}
AC_SUBST([ARFLAGS], [$AR_FLAGS])
AM_PROG_AR
AC_PROG_RANLIB
AC_CHECK_TOOL([STRIP], [strip])
AC_PROG_AWK
PKG_PROG_PKG_CONFIG

AC_ARG_ENABLE([viewer],
    [AS_HELP_STRING([--disable-viewer], [build the device side alone, which needs only libc])],
    [], [enable_viewer=yes])
AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])],
    [], [enable_werror=no])
AC_ARG_ENABLE([static-collector],
    [AS_HELP_STRING([--enable-static-collector], [link memtraced statically])],
    [AS_IF([test "$enableval" = yes], [AC_SUBST([COLLECTOR_LDFLAGS], [-static])])])
AC_ARG_ENABLE([precompiled-headers],
    [AS_HELP_STRING([--enable-precompiled-headers], [parse GLib's and GTK's headers only once])])
AC_ARG_ENABLE([unoptimized-collector],
    [AS_HELP_STRING([--enable-unoptimized-collector], [compile most of memtraced with -O0, for tests])])
AC_ARG_WITH([gtk],
    [AS_HELP_STRING([--without-gtk], [build a memview with no window])],
    [], [with_gtk=$enable_viewer])
AC_ARG_WITH([zstd],
    [AS_HELP_STRING([--without-zstd], [build a memtraced that does not compress])],
    [], [with_zstd=check])

WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wformat=2 -Wno-format-nonliteral"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

# The collector and libmemtrace.a. These libraries are part of libc, but separate files before glibc 2.34.
saved_LIBS=$LIBS
AC_SEARCH_LIBS([clock_gettime], [rt])
AC_SEARCH_LIBS([pthread_key_create], [pthread])
AC_SUBST([DEVICE_LIBS], [$LIBS])
LIBS=$saved_LIBS

# uClibc may read only the old kind of hash table, and the new kind speeds up every other loader.
# The linker for MIPS has only the old kind, or one that few loaders read.
AS_CASE([$host_cpu], [mips*], [hash_style=sysv], [hash_style=both])
AC_SUBST([SHIM_HASH_STYLE], [-Wl,--hash-style=$hash_style])

# For libmemtrace.a. preload/static/wrapped.c has the same list.
wrapped="malloc calloc realloc free memalign aligned_alloc posix_memalign valloc mmap munmap mremap"
wrapped="$wrapped syscall prctl clone _exit"
wrapped="$wrapped execve execv execvp execvpe fexecve execl execle execlp raise kill"
listed_functions() {
    sed -n "/^.define $1(/,/^\$/s/^ *X(\([[a-z0-9_]]*\),.*/\1/p" \
        "$srcdir/preload/base/resource-functions.h"
}
AC_SUBST([CONFIG_STATUS_DEPENDENCIES], ['$(top_srcdir)/preload/base/resource-functions.h'])
wrapped="$wrapped $(listed_functions MT_WRAPPED_RESOURCE_FUNCTIONS)"
AC_CHECK_DECL([__GLIBC__],
    [wrapped="$wrapped mmap64 $(listed_functions MT_WRAPPED_GLIBC_RESOURCE_FUNCTIONS)"], [],
    [#include <features.h>])
AC_CHECK_DECL([pvalloc], [wrapped="$wrapped pvalloc"], [], [#include <malloc.h>])
AC_SUBST([WRAP_OPTIONS], [$(printf ',--wrap=%s' $wrapped)])
AC_CHECK_DECL([__clang__], [],
    [AC_SUBST([ONE_SECTION_CFLAGS], ["-fno-reorder-functions -fno-reorder-blocks-and-partition"])])

have_zstd=no
saved_LDFLAGS=$LDFLAGS
LDFLAGS="$LDFLAGS $COLLECTOR_LDFLAGS"
AS_IF([test "$with_zstd" != no],
    [AC_CHECK_HEADER([zstd.h], [AC_CHECK_LIB([zstd], [ZSTD_compressCCtx], [have_zstd=yes])])])
LDFLAGS=$saved_LDFLAGS
AS_IF([test "$have_zstd" = yes],
    [AC_DEFINE([HAVE_ZSTD], [1], [Define if memtraced compresses its stream.])
     AC_SUBST([COLLECTOR_ZSTD_LIBS], [-lzstd])],
    [test "$with_zstd" = yes], [AC_MSG_ERROR([--with-zstd was given, but libzstd is missing])])

# The desktop side.
have_pictures=no
AS_IF([test "$enable_viewer" = yes], [
    PKG_CHECK_MODULES([VIEWER],
        [gio-unix-2.0 >= 2.64 capstone json-glib-1.0 libarchive libdebuginfod libdw libelf liblzma libmicrohttpd >= 0.9.71 libseccomp libsodium libzstd])
    # A newer GLib would deprecate functions that have no successor in this version.
    VIEWER_CFLAGS="$VIEWER_CFLAGS -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_64"
    AC_CHECK_LIB([iberty], [cplus_demangle], [VIEWER_LIBS="$VIEWER_LIBS -liberty -lm"],
        [AC_MSG_ERROR([memview needs libiberty to demangle names (Debian: libiberty-dev)])])
    PKG_CHECK_MODULES([CAIRO], [cairo-svg >= 1.16 pangocairo], [
        have_pictures=yes
        VIEWER_CFLAGS="$VIEWER_CFLAGS $CAIRO_CFLAGS"
        VIEWER_LIBS="$VIEWER_LIBS $CAIRO_LIBS"
        AC_DEFINE([HAVE_CAIRO], [1], [Define if memview exports pictures.])
    ], [AS_IF([test "$with_gtk" = yes], [AC_MSG_ERROR([$CAIRO_PKG_ERRORS])])])
    AS_IF([test "$with_gtk" = yes], [
        PKG_CHECK_MODULES([GTK], [gtk+-3.0 >= 3.24])
        PKG_CHECK_VAR([GLIB_COMPILE_RESOURCES], [gio-2.0], [glib_compile_resources])
        AC_DEFINE([HAVE_GTK], [1], [Define if memview has a window.])
    ])
], [with_gtk=no enable_nls=no])
AM_CONDITIONAL([VIEWER], [test "$enable_viewer" = yes])
AM_CONDITIONAL([PICTURES], [test "$have_pictures" = yes])
AM_CONDITIONAL([GTK], [test "$with_gtk" = yes])
AM_CONDITIONAL([PRECOMPILED_HEADERS], [test "$enable_viewer,$enable_precompiled_headers" = yes,yes])
AM_CONDITIONAL([UNOPTIMIZED_COLLECTOR], [test "$enable_unoptimized_collector" = yes])

AM_GNU_GETTEXT([external])
AM_GNU_GETTEXT_VERSION([0.19.8])

# The system tests need an interpreter that has pytest, which the first on PATH may not.
AC_CACHE_CHECK([for a Python with pytest], [ac_cv_path_PYTHON],
    [AC_PATH_PROGS_FEATURE_CHECK([PYTHON], [python3],
        [$ac_path_PYTHON -c 'import pytest' 2>/dev/null &&
            ac_cv_path_PYTHON=$ac_path_PYTHON ac_path_PYTHON_found=:],
        [ac_cv_path_PYTHON=python3], [/usr/bin$PATH_SEPARATOR$PATH])])
AC_SUBST([PYTHON], [$ac_cv_path_PYTHON])

AC_CONFIG_FILES([preload/memtrace.pc preload/static/memtrace-static.pc])
AC_CONFIG_FILES([Makefile po/Makefile.in])
AC_OUTPUT

AC_MSG_NOTICE([memtrace $VERSION for $host

  libmemtrace     yes (.so and .a)
  memtraced       yes (zstd: $have_zstd)
  memview         $enable_viewer (window: $with_gtk, pictures: $have_pictures)
])
