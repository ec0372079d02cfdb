libmvcore_a_SOURCES += \
	viewer/analysis/query/check.c \
	viewer/analysis/query/forecast.c \
	viewer/analysis/query/forecast.h \
	viewer/analysis/query/handover.c \
	viewer/analysis/query/handover.h \
	viewer/analysis/query/histogram.h \
	viewer/analysis/query/metric.c \
	viewer/analysis/query/metric.h \
	viewer/analysis/query/perf-events.c \
	viewer/analysis/query/perf-events.h \
	viewer/analysis/query/query.c \
	viewer/analysis/query/query.h \
	viewer/analysis/query/replay.c \
	viewer/analysis/query/replay.h \
	viewer/analysis/query/result.c \
	viewer/analysis/query/result.h \
	viewer/analysis/query/run.c \
	viewer/analysis/query/run.h \
	viewer/analysis/query/site-filter.c \
	viewer/analysis/query/site-filter.h \
	viewer/analysis/query/tally-findings.c \
	viewer/analysis/query/tally-growth.c \
	viewer/analysis/query/tally-histograms.c \
	viewer/analysis/query/tally-samples.c \
	viewer/analysis/query/tally.c \
	viewer/analysis/query/tally.h
