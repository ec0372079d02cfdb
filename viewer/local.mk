VIEWER_CPPFLAGS = $(AM_CPPFLAGS) $(VIEWER_CFLAGS) -DLOCALEDIR='"$(localedir)"'

include viewer/symbols/local.mk

# Everything but the command line and the window, which is what the tests link.
MVCORE_LIBS = libmvcore.a libmvsymbols.a libcommon.a $(VIEWER_LIBS)
noinst_LIBRARIES += libmvcore.a
libmvcore_a_CPPFLAGS = $(VIEWER_CPPFLAGS)
libmvcore_a_SOURCES = \
	viewer/analysis/catalog.c \
	viewer/analysis/catalog.h \
	viewer/analysis/describe-device.c \
	viewer/analysis/describe-device.h \
	viewer/analysis/describe-findings.c \
	viewer/analysis/describe-findings.h \
	viewer/analysis/describe-problems.c \
	viewer/analysis/describe.c \
	viewer/analysis/describe.h \
	viewer/analysis/device-growth.c \
	viewer/analysis/device-growth.h \
	viewer/analysis/diff.c \
	viewer/analysis/diff.h \
	viewer/analysis/frame-names.c \
	viewer/analysis/frame-names.h \
	viewer/analysis/generations.c \
	viewer/analysis/generations.h \
	viewer/analysis/grid.c \
	viewer/analysis/grid.h \
	viewer/analysis/growth.c \
	viewer/analysis/growth.h \
	viewer/analysis/hiding.c \
	viewer/analysis/hiding.h \
	viewer/analysis/histogram.h \
	viewer/analysis/leaks.c \
	viewer/analysis/leaks.h \
	viewer/analysis/lens.c \
	viewer/analysis/lens.h \
	viewer/analysis/merge.c \
	viewer/analysis/merge.h \
	viewer/analysis/metric.c \
	viewer/analysis/metric.h \
	viewer/analysis/order.h \
	viewer/analysis/outlook.c \
	viewer/analysis/perf-events.c \
	viewer/analysis/perf-events.h \
	viewer/analysis/profile.c \
	viewer/analysis/profile.h \
	viewer/analysis/query-check.c \
	viewer/analysis/query.c \
	viewer/analysis/query.h \
	viewer/analysis/replay.c \
	viewer/analysis/replay.h \
	viewer/analysis/resolver.c \
	viewer/analysis/resolver.h \
	viewer/analysis/sieve.c \
	viewer/analysis/sieve.h \
	viewer/analysis/suppressions-match.c \
	viewer/analysis/suppressions.c \
	viewer/analysis/suppressions.h \
	viewer/analysis/tally-findings.c \
	viewer/analysis/tally-histograms.c \
	viewer/analysis/tally-samples.c \
	viewer/analysis/tally.c \
	viewer/analysis/tally.h \
	viewer/analysis/text.c \
	viewer/analysis/text.h \
	viewer/analysis/timeline-share.c \
	viewer/analysis/timeline-tracks.c \
	viewer/analysis/timeline-tracks.h \
	viewer/analysis/timeline.c \
	viewer/analysis/timeline.h \
	viewer/analysis/tree.c \
	viewer/analysis/tree.h \
	viewer/analysis/trend.c \
	viewer/analysis/trend.h \
	viewer/analysis/verdict.c \
	viewer/analysis/verdict.h \
	viewer/capture/address.c \
	viewer/capture/address.h \
	viewer/capture/capture-file.c \
	viewer/capture/capture.c \
	viewer/capture/capture.h \
	viewer/capture/connection.c \
	viewer/capture/connection.h \
	viewer/capture/decode-events.c \
	viewer/capture/decode-findings.c \
	viewer/capture/decode-floors.c \
	viewer/capture/decode-perf.c \
	viewer/capture/decode-processes.c \
	viewer/capture/decode-records.c \
	viewer/capture/decode-samples.c \
	viewer/capture/decode-tables.c \
	viewer/capture/decode.h \
	viewer/capture/epochs.c \
	viewer/capture/epochs.h \
	viewer/capture/events.h \
	viewer/capture/files.c \
	viewer/capture/files.h \
	viewer/capture/findings.c \
	viewer/capture/findings.h \
	viewer/capture/gaps.c \
	viewer/capture/keys.c \
	viewer/capture/keys.h \
	viewer/capture/launch.c \
	viewer/capture/launch.h \
	viewer/capture/ledger.h \
	viewer/capture/link.c \
	viewer/capture/link.h \
	viewer/capture/nodes.c \
	viewer/capture/nodes.h \
	viewer/capture/perf.c \
	viewer/capture/perf.h \
	viewer/capture/process.c \
	viewer/capture/process.h \
	viewer/capture/samples.h \
	viewer/capture/source.c \
	viewer/capture/source.h \
	viewer/capture/system.c \
	viewer/capture/system.h \
	viewer/capture/visit.c \
	viewer/capture/visit.h \
	viewer/export/csv.c \
	viewer/export/device.c \
	viewer/export/device.h \
	viewer/export/diff.c \
	viewer/export/events.c \
	viewer/export/events.h \
	viewer/export/export.h \
	viewer/export/findings-json.c \
	viewer/export/findings-json.h \
	viewer/export/findings-text.h \
	viewer/export/folded.c \
	viewer/export/formats.c \
	viewer/export/growth-text.c \
	viewer/export/histograms.c \
	viewer/export/histograms.h \
	viewer/export/json.c \
	viewer/export/json.h \
	viewer/export/leaks-text.c \
	viewer/export/processes-text.c \
	viewer/export/report-json.c \
	viewer/export/report-stacks.c \
	viewer/export/report-stacks.h \
	viewer/export/report-text.c \
	viewer/export/residency-text.c \
	viewer/export/table.c \
	viewer/export/table.h

bin_PROGRAMS += memview
memview_CPPFLAGS = $(VIEWER_CPPFLAGS)
memview_LDADD = $(MVUI_LIB) $(MVCORE_LIBS) $(LIBINTL)
memview_SOURCES = \
	viewer/cli/command-check.c \
	viewer/cli/command-diff.c \
	viewer/cli/command-mark.c \
	viewer/cli/command-record.c \
	viewer/cli/command-report.c \
	viewer/cli/command-window.c \
	viewer/cli/commands.c \
	viewer/cli/commands.h \
	viewer/cli/input-options.c \
	viewer/cli/input-options.h \
	viewer/cli/main.c \
	viewer/cli/options.c \
	viewer/cli/options.h \
	viewer/cli/query-options.c \
	viewer/cli/query-options.h \
	viewer/cli/size.c \
	viewer/cli/size.h

if GTK
include viewer/ui/local.mk
endif
