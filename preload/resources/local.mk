shim_sources += \
	preload/resources/break.c \
	preload/resources/descriptors.c \
	preload/resources/descriptors.h \
	preload/resources/forward.c \
	preload/resources/forward.h \
	preload/resources/hooks.c \
	preload/resources/record.c \
	preload/resources/record.h \
	preload/resources/segments.c \
	preload/resources/thread-start.c
