# libmemtrace.a has the shim as one object, so that its code lies in one piece between the two
# bounds, and its constructor comes along with any hook.
noinst_LIBRARIES += preload/static/libparts.a
preload_static_libparts_a_CPPFLAGS = $(AM_CPPFLAGS) -DMT_IS_LINKED_IN=1
preload_static_libparts_a_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden $(SHIM_CFLAGS) \
	-D__NO_STRING_INLINES $(ONE_SECTION_CFLAGS)
$(preload_static_libparts_a_OBJECTS): override CFLAGS += -fno-function-sections -fno-lto
preload_static_libparts_a_SOURCES = \
	preload/stack/code-start.S \
	$(shim_sources) \
	preload/static/wrapped.c \
	preload/stack/code-end.S

lib_LIBRARIES = libmemtrace.a
libmemtrace_a_SOURCES =
libmemtrace_a_LIBADD = preload/static/memtrace.o
CLEANFILES += preload/static/memtrace.o

preload/static/memtrace.o: preload/static/libparts.a libmtunwind.a libcommon.a
	$(AM_V_GEN)$(CC) $(CFLAGS) -r -nostdlib -o $@ $(preload_static_libparts_a_OBJECTS) \
		libmtunwind.a libcommon.a

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = preload/memtrace.pc preload/static/memtrace-static.pc
