libcollector_a_SOURCES += \
	collector/device/history.c \
	collector/device/history.h
