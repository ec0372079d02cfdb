# The shim links these too, so they are position-independent and export nothing. Before
# glibc 2.26, the inline string functions call others that only glibc has.
DEVICE_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections \
	-D__NO_STRING_INLINES

noinst_LIBRARIES += libcommon.a
libcommon_a_CFLAGS = $(DEVICE_CFLAGS)
$(filter-out %-crc32.o,$(libcommon_a_OBJECTS)): override CFLAGS := $(COLD_CFLAGS)
# Settings are parsed once, so on any processor only the size of that code matters.
$(filter %-settings.o %-text-units.o,$(libcommon_a_OBJECTS)): override CFLAGS := $(CFLAGS:-O2=-Os)
libcommon_a_SOURCES = \
	common/allocators.h \
	common/arch/arch.h \
	common/arch/arm.h \
	common/arch/mips.h \
	common/arch/x86.h \
	common/attachment.h \
	common/chunk.c \
	common/chunk.h \
	common/crc32.c \
	common/crc32.h \
	common/cursor.h \
	common/divide.c \
	common/divide.h \
	common/ends.h \
	common/format.h \
	common/kernel-call.S \
	common/kernel.h \
	common/mailbox.h \
	common/maps.c \
	common/maps.h \
	common/noise.c \
	common/noise.h \
	common/perf-format.h \
	common/process-requests.h \
	common/record.c \
	common/record.h \
	common/ring.h \
	common/session.c \
	common/session.h \
	common/settings.c \
	common/settings.h \
	common/site-kinds.h \
	common/size-groups.h \
	common/system-log.c \
	common/system-log.h \
	common/text-units.c \
	common/text.c \
	common/text.h \
	common/writer.h

EXTRA_DIST += common/layers
