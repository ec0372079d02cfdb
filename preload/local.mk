# Linked as a program, since Libtool would only get in the way of cross and musl toolchains.
shimdir = $(libdir)
shim_PROGRAMS = libmemtrace.so

# The shim unwinds its own frames, and exceptions pass through them. Binding at load time keeps the
# loader's large frames off the program's stack. Vector loads of words that were just stored one by
# one stall the walk.
SHIM_CFLAGS = -fasynchronous-unwind-tables -U_FORTIFY_SOURCE -fno-builtin-malloc \
	-fno-builtin-realloc -fno-builtin-free -fno-tree-slp-vectorize
libmemtrace_so_CFLAGS = $(DEVICE_CFLAGS) $(SHIM_CFLAGS)
libmemtrace_so_LDFLAGS = -shared -static-libgcc -Wl,-soname,libmemtrace.so \
	-Wl,--version-script,$(srcdir)/preload/exports.map \
	-Wl,--gc-sections,--eh-frame-hdr,-z,now,-z,nodelete,-z,defs
libmemtrace_so_LDADD = libmtunwind.a libcommon.a $(DEVICE_LIBS)
EXTRA_libmemtrace_so_DEPENDENCIES = preload/exports.map
EXTRA_DIST += preload/exports.map

include_HEADERS = preload/memtrace.h

# On a device, what does not run for each allocation is built for size.
shim_hot = bounds call hooks-heap nodes sampling send shortcuts walk
$(filter-out $(shim_hot:%=preload/libmemtrace_so-%.o),$(libmemtrace_so_OBJECTS)): \
	override CFLAGS := $(COLD_CFLAGS)

include preload/static/local.mk

libmemtrace_so_SOURCES = $(shim_sources) \
	preload/hooks-cxx.c \
	preload/imports.c \
	preload/imports.h \
	preload/libunwind.c \
	preload/next.c

shim_sources = \
	preload/api.c \
	preload/arch.S \
	preload/arch.h \
	preload/arena.c \
	preload/arena.h \
	preload/bootstrap.c \
	preload/bootstrap.h \
	preload/bounds.c \
	preload/bounds.h \
	preload/call.c \
	preload/call.h \
	preload/compiler.h \
	preload/environment.c \
	preload/environment.h \
	preload/exit-scan.c \
	preload/exit-scan.h \
	preload/fork.c \
	preload/fork.h \
	preload/frames.c \
	preload/frames.h \
	preload/greet.c \
	preload/greet.h \
	preload/hooks-cxx.h \
	preload/hooks-heap.c \
	preload/hooks-map.c \
	preload/hooks-process.c \
	preload/image.c \
	preload/image.h \
	preload/join.c \
	preload/join.h \
	preload/landmarks.c \
	preload/landmarks.h \
	preload/libunwind.h \
	preload/lifecycle.c \
	preload/lifecycle.h \
	preload/local.h \
	preload/mapping.c \
	preload/mapping.h \
	preload/modules.c \
	preload/modules.h \
	preload/next.h \
	preload/nodes.c \
	preload/nodes.h \
	preload/sampling.c \
	preload/sampling.h \
	preload/send.c \
	preload/send.h \
	preload/settings.c \
	preload/settings.h \
	preload/shortcuts.c \
	preload/shortcuts.h \
	preload/spawn.c \
	preload/spawn.h \
	preload/step.c \
	preload/step.h \
	preload/system.c \
	preload/system.h \
	preload/threads.c \
	preload/threads.h \
	preload/walk.c \
	preload/walk.h \
	preload/workspace.c \
	preload/workspace.h \
	preload/zero.c \
	preload/zero.h
