libcollector_a_SOURCES += \
	collector/stream/catch-up.c \
	collector/stream/catch-up.h \
	collector/stream/merge-exited.c \
	collector/stream/merge-exited.h \
	collector/stream/merge-holders.c \
	collector/stream/merge-holders.h \
	collector/stream/sources.c \
	collector/stream/sources.h \
	collector/stream/stream.c \
	collector/stream/stream.h
