VIEWER_TEST_SUPPORT = tests/viewer/builder.c tests/viewer/builder.h tests/viewer/model.c \
	tests/viewer/model.h

check_PROGRAMS += tests/viewer/metrics.test
TESTS += tests/viewer/metrics.test
tests_viewer_metrics_test_SOURCES = tests/viewer/test-metrics.c $(VIEWER_TEST_SUPPORT)
tests_viewer_metrics_test_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_viewer_metrics_test_LDADD = $(MVCORE_LIBS)

TESTS += tests/viewer/test_commands.py
EXTRA_DIST += tests/viewer/stream.py tests/viewer/test_commands.py
