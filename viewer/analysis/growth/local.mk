libmvcore_a_SOURCES += \
	viewer/analysis/growth/balance.c \
	viewer/analysis/growth/balance.h \
	viewer/analysis/growth/coverage.c \
	viewer/analysis/growth/coverage.h \
	viewer/analysis/growth/device-growth.c \
	viewer/analysis/growth/device-growth.h \
	viewer/analysis/growth/grid.c \
	viewer/analysis/growth/grid.h \
	viewer/analysis/growth/groups.c \
	viewer/analysis/growth/groups.h \
	viewer/analysis/growth/grower.c \
	viewer/analysis/growth/grower.h \
	viewer/analysis/growth/growth.c \
	viewer/analysis/growth/growth.h \
	viewer/analysis/growth/shares.c \
	viewer/analysis/growth/shares.h \
	viewer/analysis/growth/trend.c \
	viewer/analysis/growth/trend.h \
	viewer/analysis/growth/windows.c \
	viewer/analysis/growth/windows.h
