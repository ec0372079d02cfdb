libmvcore_a_SOURCES += \
	viewer/report/annotate.c \
	viewer/report/annotate.h \
	viewer/report/device.c \
	viewer/report/device.h \
	viewer/report/diff.c \
	viewer/report/events.c \
	viewer/report/events.h \
	viewer/report/findings-json.c \
	viewer/report/findings-json.h \
	viewer/report/findings-text.h \
	viewer/report/growth-text.c \
	viewer/report/histograms.c \
	viewer/report/histograms.h \
	viewer/report/json.c \
	viewer/report/json.h \
	viewer/report/leaks-text.c \
	viewer/report/processes-text.c \
	viewer/report/report-json.c \
	viewer/report/report-stacks.c \
	viewer/report/report-stacks.h \
	viewer/report/report-text.c \
	viewer/report/report.h \
	viewer/report/residency-text.c \
	viewer/report/table.c \
	viewer/report/table.h \
	viewer/report/top.c \
	viewer/report/top.h
