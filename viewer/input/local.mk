libmvcore_a_SOURCES += \
	viewer/input/address-table.c \
	viewer/input/address-table.h \
	viewer/input/chunk-writer.c \
	viewer/input/chunk-writer.h \
	viewer/input/compressed-lines.c \
	viewer/input/compressed-lines.h \
	viewer/input/console-log.c \
	viewer/input/console-log.h \
	viewer/input/dump-line.c \
	viewer/input/dump-line.h \
	viewer/input/heap-recorder.c \
	viewer/input/heap-recorder.h \
	viewer/input/heaptrack.c \
	viewer/input/heaptrack.h \
	viewer/input/log-lines.c \
	viewer/input/log-lines.h \
	viewer/input/open.c \
	viewer/input/open.h \
	viewer/input/unpack.c \
	viewer/input/unpack.h
