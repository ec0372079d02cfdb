bin_PROGRAMS += memview
memview_CPPFLAGS = $(VIEWER_CPPFLAGS)
memview_LDADD = $(MVUI_LIB) $(MVCORE_LIBS) $(LIBINTL)
memview_SOURCES = \
	viewer/cli/command-annotate.c \
	viewer/cli/command-attach.c \
	viewer/cli/command-check.c \
	viewer/cli/command-deploy.c \
	viewer/cli/command-diff.c \
	viewer/cli/command-events.c \
	viewer/cli/command-mark.c \
	viewer/cli/command-modules.c \
	viewer/cli/command-pack.c \
	viewer/cli/command-record.c \
	viewer/cli/command-report.c \
	viewer/cli/command-script.c \
	viewer/cli/command-serve.c \
	viewer/cli/command-serve.h \
	viewer/cli/command-snapshots.c \
	viewer/cli/command-stat.c \
	viewer/cli/command-top.c \
	viewer/cli/command-why.c \
	viewer/cli/command-window.c \
	viewer/cli/commands.c \
	viewer/cli/commands.h \
	viewer/cli/device.c \
	viewer/cli/device.h \
	viewer/cli/input-commands.h \
	viewer/cli/input-options.c \
	viewer/cli/input-options.h \
	viewer/cli/main.c \
	viewer/cli/options.c \
	viewer/cli/options.h \
	viewer/cli/perf-commands.h \
	viewer/cli/quantities.c \
	viewer/cli/quantities.h \
	viewer/cli/query-options.c \
	viewer/cli/query-options.h \
	viewer/cli/sampling.c \
	viewer/cli/sampling.h \
	viewer/cli/screen.c \
	viewer/cli/screen.h
