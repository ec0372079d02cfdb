libcollector_a_SOURCES += \
	collector/device/history.c \
	collector/device/history.h \
	collector/device/process-list.c \
	collector/device/process-list.h
