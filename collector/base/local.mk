libcollector_a_SOURCES += \
	collector/base/autoclose.h \
	collector/base/budget.c \
	collector/base/budget.h \
	collector/base/clock.c \
	collector/base/clock.h \
	collector/base/doorbell.c \
	collector/base/doorbell.h \
	collector/base/elf-headers.c \
	collector/base/elf-headers.h \
	collector/base/hot.h \
	collector/base/index.c \
	collector/base/index.h \
	collector/base/meminfo.c \
	collector/base/meminfo.h \
	collector/base/notices.c \
	collector/base/notices.h \
	collector/base/procfs.c \
	collector/base/procfs.h \
	collector/base/shared-memory.c \
	collector/base/shared-memory.h \
	collector/base/sockets.c \
	collector/base/sockets.h \
	collector/base/state-folder.c \
	collector/base/state-folder.h \
	collector/base/watermark-boost.c \
	collector/base/watermark-boost.h
