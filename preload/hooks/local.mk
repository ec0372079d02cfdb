shim_sources += \
	preload/hooks/allocators.h \
	preload/hooks/api.c \
	preload/hooks/call.c \
	preload/hooks/call.h \
	preload/hooks/constructor.c \
	preload/hooks/cxx.h \
	preload/hooks/exec.c \
	preload/hooks/exit.c \
	preload/hooks/exit.h \
	preload/hooks/fork.c \
	preload/hooks/fork.h \
	preload/hooks/heap.c \
	preload/hooks/libunwind.h \
	preload/hooks/map.c \
	preload/hooks/process.c \
	preload/hooks/zero.c \
	preload/hooks/zero.h

# These need a dynamic loader, so libmemtrace.a goes without them.
libmemtrace_so_SOURCES += \
	preload/hooks/allocator-calls.c \
	preload/hooks/allocator-calls.h \
	preload/hooks/allocator-functions.h \
	preload/hooks/allocators.c \
	preload/hooks/attached.c \
	preload/hooks/cxx.c \
	preload/hooks/glib.c \
	preload/hooks/libunwind.c \
	preload/hooks/uclibc.c \
	preload/hooks/wholesale.c \
	preload/hooks/wholesale.h
