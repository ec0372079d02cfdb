noinst_LIBRARIES += libmtunwind.a
libmtunwind_a_CFLAGS = $(DEVICE_CFLAGS)
libmtunwind_a_SOURCES = \
	common/unwind/arch-aarch64.c \
	common/unwind/arch-arm.c \
	common/unwind/arch-mips.c \
	common/unwind/arch-x86.c \
	common/unwind/arch.h \
	common/unwind/caller.c \
	common/unwind/caller.h \
	common/unwind/cfi.c \
	common/unwind/cfi.h \
	common/unwind/dwarf-cursor.c \
	common/unwind/dwarf-cursor.h \
	common/unwind/eh-frame.c \
	common/unwind/eh-frame.h \
	common/unwind/exidx.c \
	common/unwind/exidx.h \
	common/unwind/guess.c \
	common/unwind/memory.c \
	common/unwind/memory.h \
	common/unwind/native.c \
	common/unwind/step.c \
	common/unwind/unwind.c \
	common/unwind/unwind.h \
	common/unwind/work.h
