# The tests link all of it but main().
noinst_LIBRARIES += libcollector.a
libcollector_a_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -ffunction-sections -fdata-sections
libcollector_a_CPPFLAGS = $(AM_CPPFLAGS) -D_FILE_OFFSET_BITS=64 -DLIBDIR='"$(libdir)"'
COLLECTOR_LIBS = libcollector.a libmtunwind.a libcommon.a $(COLLECTOR_ZSTD_LIBS) $(DEVICE_LIBS)

collector_hot = apply-plain block-list blocks census chacha-poly glibc-chunks graph labeller live-blocks noise \
	referrers ring-reader words
$(filter-out $(addprefix %-,$(collector_hot:=.o)),$(libcollector_a_OBJECTS)): \
	override CFLAGS := $(COLD_CFLAGS)

bin_PROGRAMS += memtraced
memtraced_SOURCES = collector/cli/main.c
memtraced_LDFLAGS = -Wl,--gc-sections $(COLLECTOR_LDFLAGS)
memtraced_LDADD = $(COLLECTOR_LIBS)
memtraced_DEPENDENCIES = libcollector.a libmtunwind.a libcommon.a

libcollector_a_SOURCES =
EXTRA_DIST += collector/layers

include collector/base/local.mk
include collector/crypto/local.mk
include collector/model/local.mk
include collector/ingest/local.mk
include collector/encode/local.mk
include collector/holders/local.mk
include collector/heap/local.mk
include collector/pause/local.mk
include collector/scan/local.mk
include collector/measure/local.mk
include collector/probe/local.mk
include collector/perf/local.mk
include collector/attach/local.mk
include collector/device/local.mk
include collector/stream/local.mk
include collector/snapshots/local.mk
include collector/server/local.mk
include collector/cli/local.mk

# The two files for any device of this ABI. Nothing of libc is left to be found there.
kit: kit/libmemtrace.so kit/memtraced
kit/libmemtrace.so: libmemtrace.so
	$(AM_V_GEN)$(MKDIR_P) kit && $(STRIP) -o $@ libmemtrace.so
kit/memtraced: $(memtraced_OBJECTS) $(memtraced_DEPENDENCIES)
	$(AM_V_GEN)$(MKDIR_P) kit && $(CC) $(CFLAGS) $(memtraced_LDFLAGS) $(LDFLAGS) -static -s -o $@ \
		$(memtraced_OBJECTS) $(memtraced_LDADD) $(LIBS)
CLEANFILES += kit/libmemtrace.so kit/memtraced
PHONY_TARGETS += kit
