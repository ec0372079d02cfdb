libcollector_a_SOURCES += \
	collector/snapshots/content.c \
	collector/snapshots/content.h \
	collector/snapshots/earlier-runs.c \
	collector/snapshots/earlier-runs.h \
	collector/snapshots/module-list.c \
	collector/snapshots/module-list.h \
	collector/snapshots/output.c \
	collector/snapshots/output.h \
	collector/snapshots/saver.c \
	collector/snapshots/saver.h \
	collector/snapshots/schedule.c \
	collector/snapshots/schedule.h \
	collector/snapshots/shortage.c \
	collector/snapshots/shortage.h \
	collector/snapshots/store.c \
	collector/snapshots/store.h
