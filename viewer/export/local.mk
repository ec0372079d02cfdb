libmvcore_a_SOURCES += \
	viewer/export/callgrind.c \
	viewer/export/chrome-trace.c \
	viewer/export/common.c \
	viewer/export/common.h \
	viewer/export/csv.c \
	viewer/export/folded.c \
	viewer/export/formats.c \
	viewer/export/formats.h \
	viewer/export/massif.c \
	viewer/export/pack.c \
	viewer/export/pack.h \
	viewer/export/pprof.c \
	viewer/export/pprof.h \
	viewer/export/speedscope.c \
	viewer/export/writers.h

# These formats are drawn with Cairo. They do not need GTK.
if PICTURES
libmvcore_a_SOURCES += \
	viewer/export/figures.c \
	viewer/export/html.c \
	viewer/export/picture.c \
	viewer/export/picture.h
endif
