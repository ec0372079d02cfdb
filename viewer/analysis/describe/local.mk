libmvcore_a_SOURCES += \
	viewer/analysis/describe/caveats.c \
	viewer/analysis/describe/caveats.h \
	viewer/analysis/describe/describe-device.c \
	viewer/analysis/describe/describe-device.h \
	viewer/analysis/describe/describe-findings.c \
	viewer/analysis/describe/describe-findings.h \
	viewer/analysis/describe/describe-growth.c \
	viewer/analysis/describe/describe-growth.h \
	viewer/analysis/describe/describe-old-blocks.c \
	viewer/analysis/describe/describe-old-blocks.h \
	viewer/analysis/describe/describe-problems.c \
	viewer/analysis/describe/describe.c \
	viewer/analysis/describe/describe.h \
	viewer/analysis/describe/finding-text.c \
	viewer/analysis/describe/finding-text.h \
	viewer/analysis/describe/function-holders.c \
	viewer/analysis/describe/function-holders.h \
	viewer/analysis/describe/result-text.c \
	viewer/analysis/describe/result-text.h \
	viewer/analysis/describe/thresholds.c \
	viewer/analysis/describe/thresholds.h
