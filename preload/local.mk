# Linked as a program, since Libtool would only get in the way of cross and musl toolchains.
shimdir = $(libdir)
shim_PROGRAMS = libmemtrace.so

# The shim unwinds its own frames, and exceptions pass through them. Binding at load time keeps the
# loader's large frames off the program's stack. Vector loads of words that were just stored one by
# one stall the walk.
SHIM_CFLAGS = -fasynchronous-unwind-tables -U_FORTIFY_SOURCE -fno-builtin-malloc \
	-fno-builtin-realloc -fno-builtin-free -fno-tree-slp-vectorize
libmemtrace_so_CFLAGS = $(DEVICE_CFLAGS) $(SHIM_CFLAGS)
# With no library to link, -z defs makes sure that every import is weak.
libmemtrace_so_LDFLAGS = -shared -nostdlib -Wl,-soname,libmemtrace.so \
	-Wl,--version-script,$(srcdir)/preload/exports.map \
	-Wl,--gc-sections,--eh-frame-hdr,-z,now,-z,nodelete,-z,defs $(SHIM_HASH_STYLE)
libmemtrace_so_LDADD = libmtunwind.a libcommon.a -lgcc
EXTRA_libmemtrace_so_DEPENDENCIES = preload/exports.map
EXTRA_DIST += preload/exports.map preload/layers

include_HEADERS = preload/memtrace.h

# On a device, what does not run for each allocation is built for size.
shim_hot = bounds call heap nodes sampling send stack-cache walk zero
$(filter-out $(foreach name,$(shim_hot),%/libmemtrace_so-$(name).o),$(libmemtrace_so_OBJECTS)): \
	override CFLAGS := $(COLD_CFLAGS)

# What runs only when the process starts or forks is built for size on any processor.
shim_start_up = auxiliary constructor environment handshake join libc loaded-elf lookup next \
	runtime settings spawn strings symbols
$(filter $(foreach name,$(shim_start_up),%/libmemtrace_so-$(name).o),$(libmemtrace_so_OBJECTS)): \
	override CFLAGS := $(CFLAGS:-O2=-Os)

# No exception passes through that code or this, so on a small device it has no unwind tables.
shim_closed = $(shim_start_up) allocators arena bootstrap frames imports landmarks mapping modules \
	nodes pid threads wholesale workspace
$(filter $(foreach name,$(shim_closed),%/libmemtrace_so-$(name).o),$(libmemtrace_so_OBJECTS)): \
	SHIM_CFLAGS += $(if $(filter arm% mips%,$(host_cpu)),-fno-asynchronous-unwind-tables)

shim_sources =
libmemtrace_so_SOURCES = $(shim_sources)

include preload/base/local.mk
include preload/libc/local.mk
include preload/stack/local.mk
include preload/session/local.mk
include preload/hooks/local.mk
include preload/resources/local.mk
include preload/static/local.mk
