libmvcore_a_SOURCES += \
	viewer/analysis/growth/device-growth.c \
	viewer/analysis/growth/device-growth.h \
	viewer/analysis/growth/grid.c \
	viewer/analysis/growth/grid.h \
	viewer/analysis/growth/growth.c \
	viewer/analysis/growth/growth.h \
	viewer/analysis/growth/trend.c \
	viewer/analysis/growth/trend.h
