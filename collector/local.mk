# The tests link all of it but main().
noinst_LIBRARIES += libcollector.a
libcollector_a_CPPFLAGS = $(AM_CPPFLAGS) -D_FILE_OFFSET_BITS=64 -DLIBDIR='"$(libdir)"'
COLLECTOR_LIBS = libcollector.a libcommon.a $(COLLECTOR_ZSTD_LIBS) $(DEVICE_LIBS)

bin_PROGRAMS += memtraced
memtraced_SOURCES = collector/main.c
memtraced_LDFLAGS = -Wl,--gc-sections
memtraced_LDADD = $(COLLECTOR_LIBS)
memtraced_DEPENDENCIES = libcollector.a libcommon.a

libcollector_a_SOURCES = \
	collector/announcements.c \
	collector/announcements.h \
	collector/apply.c \
	collector/apply.h \
	collector/ask.c \
	collector/ask.h \
	collector/autoclose.h \
	collector/blocks.c \
	collector/blocks.h \
	collector/catch-up.c \
	collector/catch-up.h \
	collector/clock.c \
	collector/clock.h \
	collector/command.c \
	collector/command.h \
	collector/control.c \
	collector/control.h \
	collector/describe-findings.c \
	collector/describe-findings.h \
	collector/describe.c \
	collector/describe.h \
	collector/doorbell.c \
	collector/doorbell.h \
	collector/elf-headers.c \
	collector/elf-headers.h \
	collector/encoder.c \
	collector/encoder.h \
	collector/events.c \
	collector/events.h \
	collector/fingerprint.c \
	collector/fingerprint.h \
	collector/floors.c \
	collector/floors.h \
	collector/fold.c \
	collector/fold.h \
	collector/forks.c \
	collector/forks.h \
	collector/history.c \
	collector/history.h \
	collector/index.c \
	collector/index.h \
	collector/key.c \
	collector/key.h \
	collector/ledger.h \
	collector/loop.c \
	collector/loop.h \
	collector/marks.c \
	collector/marks.h \
	collector/memory.c \
	collector/memory.h \
	collector/modules.c \
	collector/modules.h \
	collector/notices.c \
	collector/notices.h \
	collector/options.c \
	collector/options.h \
	collector/output.c \
	collector/output.h \
	collector/process.c \
	collector/process.h \
	collector/procfs.c \
	collector/procfs.h \
	collector/ranges.c \
	collector/ranges.h \
	collector/reception.c \
	collector/reception.h \
	collector/registry.c \
	collector/registry.h \
	collector/requests.c \
	collector/requests.h \
	collector/ring-reader.c \
	collector/ring-reader.h \
	collector/scan/access.c \
	collector/scan/access.h \
	collector/scan/classify.c \
	collector/scan/classify.h \
	collector/scan/deadline.c \
	collector/scan/deadline.h \
	collector/scan/freeze.c \
	collector/scan/freeze.h \
	collector/scan/graph.c \
	collector/scan/graph.h \
	collector/scan/layout.c \
	collector/scan/layout.h \
	collector/scan/registers.c \
	collector/scan/registers.h \
	collector/scan/residency.c \
	collector/scan/residency.h \
	collector/scan/results.h \
	collector/scan/roots.c \
	collector/scan/roots.h \
	collector/scan/scan.c \
	collector/scan/scan.h \
	collector/scan/snapshot.c \
	collector/scan/snapshot.h \
	collector/scan/thread-roots.c \
	collector/shared-memory.c \
	collector/shared-memory.h \
	collector/sink.c \
	collector/sink.h \
	collector/sites.c \
	collector/sites.h \
	collector/sockets.c \
	collector/sockets.h \
	collector/stacks.c \
	collector/stacks.h \
	collector/stream.c \
	collector/stream.h \
	collector/tally.c \
	collector/tally.h \
	collector/threads.c \
	collector/threads.h \
	collector/viewers.c \
	collector/viewers.h
