libmvcore_a_SOURCES += \
	viewer/analysis/timeline/causes.c \
	viewer/analysis/timeline/causes.h \
	viewer/analysis/timeline/timeline-share.c \
	viewer/analysis/timeline/timeline-tracks.c \
	viewer/analysis/timeline/timeline-tracks.h \
	viewer/analysis/timeline/timeline.c \
	viewer/analysis/timeline/timeline.h
