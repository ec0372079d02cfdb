shim_sources += \
	preload/stack/bounds.c \
	preload/stack/bounds.h \
	preload/stack/depth.c \
	preload/stack/depth.h \
	preload/stack/frames.c \
	preload/stack/frames.h \
	preload/stack/mapping.c \
	preload/stack/mapping.h \
	preload/stack/modules.c \
	preload/stack/modules.h \
	preload/stack/nodes.c \
	preload/stack/nodes.h \
	preload/stack/signal-frame.c \
	preload/stack/signal-frame.h \
	preload/stack/stack-cache.c \
	preload/stack/stack-cache.h \
	preload/stack/step.c \
	preload/stack/step.h \
	preload/stack/threads.c \
	preload/stack/threads.h \
	preload/stack/walk.c \
	preload/stack/walk.h
