libcollector_a_SOURCES += \
	collector/measure/cgroups.c \
	collector/measure/cgroups.h \
	collector/measure/kernel-texts.c \
	collector/measure/kernel-texts.h \
	collector/measure/limits.c \
	collector/measure/limits.h \
	collector/measure/meter.c \
	collector/measure/meter.h \
	collector/measure/own-room.c \
	collector/measure/own-room.h \
	collector/measure/pagemap.c \
	collector/measure/pagemap.h \
	collector/measure/reading.c \
	collector/measure/reading.h \
	collector/measure/site-pages.c \
	collector/measure/site-pages.h \
	collector/measure/survey.c \
	collector/measure/survey.h
