shim_sources += \
	preload/base/arena.c \
	preload/base/arena.h \
	preload/base/attachment.c \
	preload/base/attachment.h \
	preload/base/auxiliary.c \
	preload/base/auxiliary.h \
	preload/base/bootstrap.c \
	preload/base/bootstrap.h \
	preload/base/compiler.h \
	preload/base/environment.c \
	preload/base/environment.h \
	preload/base/landmarks.c \
	preload/base/landmarks.h \
	preload/base/libc.h \
	preload/base/loaded-elf.c \
	preload/base/loaded-elf.h \
	preload/base/local.c \
	preload/base/local.h \
	preload/base/next.h \
	preload/base/pid.c \
	preload/base/pid.h \
	preload/base/registers.S \
	preload/base/registers.h \
	preload/base/resource-functions.h \
	preload/base/send.c \
	preload/base/send.h \
	preload/base/settings.c \
	preload/base/settings.h \
	preload/base/system.c \
	preload/base/system.h \
	preload/base/workspace.c \
	preload/base/workspace.h

# These need a dynamic loader, so libmemtrace.a goes without them.
libmemtrace_so_SOURCES += \
	preload/base/imports.c \
	preload/base/imports.h \
	preload/base/libc.c \
	preload/base/lookup.c \
	preload/base/lookup.h \
	preload/base/next.c \
	preload/base/old-musl.c \
	preload/base/old-musl.h \
	preload/base/symbols.c \
	preload/base/symbols.h
