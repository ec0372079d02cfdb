libcollector_a_SOURCES += \
	collector/heap/address-map.c \
	collector/heap/address-map.h \
	collector/heap/glibc-caches.c \
	collector/heap/glibc-chunks.c \
	collector/heap/glibc.c \
	collector/heap/glibc.h \
	collector/heap/mallocng.c \
	collector/heap/old-musl.c \
	collector/heap/steps.c \
	collector/heap/steps.h \
	collector/heap/walk.c \
	collector/heap/walk.h
