libcollector_a_SOURCES += \
	collector/pause/call-timeout.c \
	collector/pause/call-timeout.h \
	collector/pause/deadline.c \
	collector/pause/deadline.h \
	collector/pause/freeze.c \
	collector/pause/freeze.h \
	collector/pause/interrupted-call.c \
	collector/pause/interrupted-call.h \
	collector/pause/keeper.c \
	collector/pause/keeper.h \
	collector/pause/registers.c \
	collector/pause/registers.h \
	collector/pause/thread-status.c \
	collector/pause/thread-status.h \
	collector/pause/tracee.c \
	collector/pause/tracee.h
