libmvcore_a_SOURCES += \
	viewer/analysis/frames/disassembly.c \
	viewer/analysis/frames/disassembly.h \
	viewer/analysis/frames/frame-display.c \
	viewer/analysis/frames/frame-display.h \
	viewer/analysis/frames/frame-filter.c \
	viewer/analysis/frames/frame-filter.h \
	viewer/analysis/frames/frame-names.c \
	viewer/analysis/frames/frame-names.h \
	viewer/analysis/frames/group-names.c \
	viewer/analysis/frames/group-names.h \
	viewer/analysis/frames/own-frame.c \
	viewer/analysis/frames/own-frame.h \
	viewer/analysis/frames/resolver-modules.c \
	viewer/analysis/frames/resolver-private.h \
	viewer/analysis/frames/resolver.c \
	viewer/analysis/frames/resolver.h \
	viewer/analysis/frames/suppressions-match.c \
	viewer/analysis/frames/suppressions.c \
	viewer/analysis/frames/suppressions.h \
	viewer/analysis/frames/suppressor.c \
	viewer/analysis/frames/suppressor.h \
	viewer/analysis/frames/valgrind-entry.c \
	viewer/analysis/frames/valgrind-entry.h \
	viewer/analysis/frames/wrappers.c \
	viewer/analysis/frames/wrappers.h
