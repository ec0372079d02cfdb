libcollector_a_SOURCES += \
	collector/encode/describe-findings.c \
	collector/encode/describe-findings.h \
	collector/encode/describe-growth.c \
	collector/encode/describe-growth.h \
	collector/encode/describe-holders.c \
	collector/encode/describe-holders.h \
	collector/encode/describe.c \
	collector/encode/describe.h \
	collector/encode/encoder.c \
	collector/encode/encoder.h \
	collector/encode/light-sites.c \
	collector/encode/light-sites.h \
	collector/encode/sink.c \
	collector/encode/sink.h
