libcollector_a_SOURCES += \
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
	collector/scan/inherited.c \
	collector/scan/inherited.h \
	collector/scan/layout.c \
	collector/scan/layout.h \
	collector/scan/live-blocks.c \
	collector/scan/live-blocks.h \
	collector/scan/registers.c \
	collector/scan/registers.h \
	collector/scan/residency.c \
	collector/scan/residency.h \
	collector/scan/roots.c \
	collector/scan/roots.h \
	collector/scan/scan.c \
	collector/scan/scan.h \
	collector/scan/thread-roots.c
