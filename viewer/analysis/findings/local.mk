libmvcore_a_SOURCES += \
	viewer/analysis/findings/finding.c \
	viewer/analysis/findings/finding.h \
	viewer/analysis/findings/grower-parts.c \
	viewer/analysis/findings/grower-parts.h \
	viewer/analysis/findings/old-blocks.c \
	viewer/analysis/findings/old-blocks.h \
	viewer/analysis/findings/parts.c \
	viewer/analysis/findings/parts.h
