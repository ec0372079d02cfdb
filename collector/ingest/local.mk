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
	collector/ingest/registry.h
