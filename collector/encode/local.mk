libcollector_a_SOURCES += \
	collector/encode/describe-findings.c \
	collector/encode/describe-findings.h \
	collector/encode/describe.c \
	collector/encode/describe.h \
	collector/encode/encoder.c \
	collector/encode/encoder.h \
	collector/encode/sink.c \
	collector/encode/sink.h
