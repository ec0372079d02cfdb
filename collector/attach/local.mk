libcollector_a_SOURCES += \
	collector/attach/attach.c \
	collector/attach/attach.h \
	collector/attach/borrowed-thread.c \
	collector/attach/borrowed-thread.h \
	collector/attach/copy.c \
	collector/attach/copy.h \
	collector/attach/dynamic.c \
	collector/attach/dynamic.h \
	collector/attach/machine.c \
	collector/attach/machine.h \
	collector/attach/memory.c \
	collector/attach/memory.h \
	collector/attach/operation.c \
	collector/attach/operation.h \
	collector/attach/passing.c \
	collector/attach/passing.h \
	collector/attach/redirections.c \
	collector/attach/redirections.h \
	collector/attach/sandbox.c \
	collector/attach/sandbox.h \
	collector/attach/shim-file.c \
	collector/attach/shim-file.h \
	collector/attach/stub.S \
	collector/attach/stub.h \
	collector/attach/target.c \
	collector/attach/target.h
