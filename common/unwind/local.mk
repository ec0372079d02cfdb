noinst_LIBRARIES += libmtunwind.a
libmtunwind_a_CFLAGS = $(DEVICE_CFLAGS)
if VIEWER
libmtunwind_a_CFLAGS += -DMT_EVERY_ABI
endif
libmtunwind_a_SOURCES = \
	common/unwind/arch-aarch64.c \
	common/unwind/arch-arm.c \
	common/unwind/arch-mips.c \
	common/unwind/arch-x86.c \
	common/unwind/base/arch.h \
	common/unwind/base/memory.c \
	common/unwind/base/memory.h \
	common/unwind/base/types.h \
	common/unwind/caller.c \
	common/unwind/caller.h \
	common/unwind/cfi.c \
	common/unwind/cfi.h \
	common/unwind/code/analyse.c \
	common/unwind/code/analyse.h \
	common/unwind/code/arm-common.c \
	common/unwind/code/arm-common.h \
	common/unwind/code/decode-aarch64.c \
	common/unwind/code/decode-arm.c \
	common/unwind/code/decode-micromips.c \
	common/unwind/code/decode-mips.c \
	common/unwind/code/decode-mips16.c \
	common/unwind/code/decode-thumb.c \
	common/unwind/code/decode-thumb.h \
	common/unwind/code/decode-thumb2.c \
	common/unwind/code/entry.c \
	common/unwind/code/entry.h \
	common/unwind/code/epilogue.c \
	common/unwind/code/epilogue.h \
	common/unwind/code/instruction.c \
	common/unwind/code/instruction.h \
	common/unwind/code/machine.c \
	common/unwind/code/machine.h \
	common/unwind/code/mips-common.h \
	common/unwind/code/prologue.c \
	common/unwind/code/prologue.h \
	common/unwind/code/value.h \
	common/unwind/code/walk.c \
	common/unwind/code/walk.h \
	common/unwind/dwarf-cursor.c \
	common/unwind/dwarf-cursor.h \
	common/unwind/eh-frame.c \
	common/unwind/eh-frame.h \
	common/unwind/exidx.c \
	common/unwind/exidx.h \
	common/unwind/guess.c \
	common/unwind/how.h \
	common/unwind/native.c \
	common/unwind/sample/abi.c \
	common/unwind/sample/file.c \
	common/unwind/sample/file.h \
	common/unwind/sample/frame-index.c \
	common/unwind/sample/frame-index.h \
	common/unwind/sample/function.c \
	common/unwind/sample/rule-cache.c \
	common/unwind/sample/rule-cache.h \
	common/unwind/sample/sample.c \
	common/unwind/sample/sample.h \
	common/unwind/sample/thumb.c \
	common/unwind/sample/thumb.h \
	common/unwind/sample/walker.h \
	common/unwind/step.c \
	common/unwind/unwind.c \
	common/unwind/unwind.h \
	common/unwind/work.h \
	common/unwind/x86/analyse.c \
	common/unwind/x86/analyse.h \
	common/unwind/x86/blocks.c \
	common/unwind/x86/blocks.h \
	common/unwind/x86/calls.c \
	common/unwind/x86/calls.h \
	common/unwind/x86/decode.c \
	common/unwind/x86/decode.h \
	common/unwind/x86/depths.c \
	common/unwind/x86/depths.h \
	common/unwind/x86/parse.c \
	common/unwind/x86/parse.h \
	common/unwind/x86/ties.c \
	common/unwind/x86/ties.h

# A rule is derived once, so on a small device size counts for more than speed.
unwind_level = $(if $(filter arm% mips%,$(host_cpu)),-Os,-O2)
$(libmtunwind_a_OBJECTS): override CFLAGS := $(patsubst -O2,$(unwind_level),$(CFLAGS))

include common/elf/local.mk
