libmvcore_a_SOURCES += \
	viewer/base/files.c \
	viewer/base/files.h \
	viewer/base/order.h \
	viewer/base/progress.c \
	viewer/base/progress.h \
	viewer/base/suggest.c \
	viewer/base/suggest.h \
	viewer/base/text-file.c \
	viewer/base/text-file.h \
	viewer/base/text.c \
	viewer/base/text.h
