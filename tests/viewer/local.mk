STREAM_BUILDER = tests/viewer/builder.c tests/viewer/builder.h
STREAM_MODEL = tests/viewer/model.c tests/viewer/model.h $(STREAM_BUILDER)
STREAM_EXERCISE = tests/viewer/exercise.c tests/viewer/exercise.h
SIMULATION = tests/viewer/simulation.c tests/viewer/simulation.h

VIEWER_TESTS = tests/viewer/damage.test tests/viewer/metrics.test tests/viewer/text.test \
	tests/viewer/trend.test tests/viewer/days.test tests/viewer/mixtures.test \
	tests/viewer/history.test tests/viewer/primitives.test tests/viewer/suppressions.test
check_PROGRAMS += $(VIEWER_TESTS)
VIEWER_PYTESTS = tests/viewer/test_time_left.py tests/viewer/test_answer.py \
	tests/viewer/test_commands.py tests/viewer/test_findings.py \
	tests/viewer/test_why.py \
	tests/viewer/test_filters.py tests/viewer/test_device.py tests/viewer/test_events.py \
	tests/viewer/test_check.py tests/viewer/test_growth_reports.py tests/viewer/test_record.py
TESTS += $(VIEWER_TESTS) $(VIEWER_PYTESTS) tests/captures/test_releases.py
EXTRA_DIST += $(VIEWER_PYTESTS) tests/captures tests/viewer/commands.py \
	tests/viewer/conftest.py

tests_viewer_damage_test_SOURCES = tests/viewer/test-damage.c $(STREAM_MODEL) $(STREAM_EXERCISE)
tests_viewer_damage_test_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_viewer_damage_test_LDADD = $(MVCORE_LIBS)

tests_viewer_metrics_test_SOURCES = tests/viewer/test-metrics.c $(STREAM_MODEL)
tests_viewer_metrics_test_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_viewer_metrics_test_LDADD = $(MVCORE_LIBS)

tests_viewer_primitives_test_SOURCES = tests/viewer/test-primitives.c
tests_viewer_primitives_test_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_viewer_primitives_test_LDADD = libcollector.a $(MVCORE_LIBS)

tests_viewer_text_test_SOURCES = tests/viewer/test-text.c
tests_viewer_text_test_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_viewer_text_test_LDADD = $(MVCORE_LIBS)

tests_viewer_trend_test_SOURCES = tests/viewer/test-trend.c
tests_viewer_trend_test_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_viewer_trend_test_LDADD = $(MVCORE_LIBS)

tests_viewer_days_test_SOURCES = tests/viewer/test-days.c
tests_viewer_days_test_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_viewer_days_test_LDADD = $(COLLECTOR_LIBS) $(MVCORE_LIBS)
tests_viewer_days_test_DEPENDENCIES = libcollector.a libmvcore.a libmvsymbols.a libcommon.a

tests_viewer_mixtures_test_SOURCES = tests/viewer/test-mixtures.c $(SIMULATION)
tests_viewer_mixtures_test_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_viewer_mixtures_test_LDADD = $(COLLECTOR_LIBS) $(MVCORE_LIBS)
tests_viewer_mixtures_test_DEPENDENCIES = $(tests_viewer_days_test_DEPENDENCIES)

tests_viewer_history_test_SOURCES = tests/viewer/test-history.c $(SIMULATION)
tests_viewer_history_test_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_viewer_history_test_LDADD = $(COLLECTOR_LIBS) $(MVCORE_LIBS)
tests_viewer_history_test_DEPENDENCIES = $(tests_viewer_days_test_DEPENDENCIES)

tests_viewer_suppressions_test_SOURCES = tests/viewer/test-suppressions.c
tests_viewer_suppressions_test_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_viewer_suppressions_test_LDADD = $(MVCORE_LIBS)

check-growth:
	$(MAKE) check TESTS=tests/system/slow/test_steady_growth.py

EXTRA_PROGRAMS += tests/fuzz/suppressions.fuzz
FUZZ_TARGETS += tests/fuzz/suppressions.fuzz
tests_fuzz_suppressions_fuzz_SOURCES = tests/fuzz/fuzz-suppressions.c
tests_fuzz_suppressions_fuzz_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_fuzz_suppressions_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_suppressions_fuzz_LDADD = $(MVCORE_LIBS)

EXTRA_PROGRAMS += tests/fuzz/stream.fuzz tests/viewer/bench-capture
FUZZ_TARGETS += tests/fuzz/stream.fuzz
tests_fuzz_stream_fuzz_SOURCES = tests/fuzz/fuzz-stream.c $(STREAM_BUILDER) $(STREAM_EXERCISE)
tests_fuzz_stream_fuzz_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_fuzz_stream_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_stream_fuzz_LDADD = $(MVCORE_LIBS)

CLEANFILES += tests/viewer/bench-capture
tests_viewer_bench_capture_SOURCES = tests/viewer/bench-capture.c $(STREAM_BUILDER)
tests_viewer_bench_capture_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_viewer_bench_capture_LDADD = $(MVCORE_LIBS)

EXTRA_DIST += tests/viewer/bench_report.py
bench-report: all tests/viewer/bench-capture
	@$(AM_TESTS_ENVIRONMENT) PYTHONPATH='$(abs_top_srcdir)/tests/support' \
		$(PYTHON) -B $(srcdir)/tests/viewer/bench_report.py $(BENCH_FLAGS)
PHONY_TARGETS += bench-report

# Events in millions, sites, and live blocks.
bench-viewer: tests/viewer/bench-capture
	@for shape in '100 1000 1000' '100 1000 1000000' '100 100000 100000'; do \
		printf '%s: ' "$$shape"; $< write bench.memtrace $$shape && $< read bench.memtrace || exit; \
	done; rm bench.memtrace

if GTK
include tests/window/local.mk
endif
