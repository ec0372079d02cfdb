libcollector_a_SOURCES += \
	collector/ingest/announcements.c \
	collector/ingest/announcements.h \
	collector/ingest/apply.c \
	collector/ingest/apply.h \
	collector/ingest/cap.c \
	collector/ingest/cap.h \
	collector/ingest/death.c \
	collector/ingest/death.h \
	collector/ingest/registry.c \
	collector/ingest/registry.h \
	collector/ingest/resources-descriptors.c \
	collector/ingest/resources-descriptors.h \
	collector/ingest/resources-listing.c \
	collector/ingest/resources-listing.h \
	collector/ingest/resources-ranges.c \
	collector/ingest/resources-ranges.h \
	collector/ingest/resources-segments.c \
	collector/ingest/resources-segments.h \
	collector/ingest/resources-threads.c \
	collector/ingest/resources-threads.h \
	collector/ingest/resources.c \
	collector/ingest/resources.h
