libmemtrace_so_SOURCES += \
	preload/libc/define.h \
	preload/libc/runtime.c \
	preload/libc/strings.c

# The compiler adds calls of these after link-time optimization has chosen what to keep.
preload/libc/%.o: override CFLAGS += -fno-lto
