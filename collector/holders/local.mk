libcollector_a_SOURCES += \
	collector/holders/block-notes.c \
	collector/holders/block-notes.h \
	collector/holders/cycles.c \
	collector/holders/cycles.h \
	collector/holders/keys.c \
	collector/holders/keys.h \
	collector/holders/labeller.c \
	collector/holders/labeller.h \
	collector/holders/paths.c \
	collector/holders/paths.h \
	collector/holders/pins.c \
	collector/holders/pins.h \
	collector/holders/referrers.c \
	collector/holders/referrers.h \
	collector/holders/site-sets.c \
	collector/holders/site-sets.h \
	collector/holders/summary.c \
	collector/holders/summary.h
