VIEWER_TEST_SUPPORT = tests/viewer/builder.c tests/viewer/builder.h tests/viewer/model.c \
	tests/viewer/model.h

check_PROGRAMS += tests/viewer/metrics.test
TESTS += tests/viewer/metrics.test
tests_viewer_metrics_test_SOURCES = tests/viewer/test-metrics.c $(VIEWER_TEST_SUPPORT)
tests_viewer_metrics_test_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_viewer_metrics_test_LDADD = $(MVCORE_LIBS)

TESTS += tests/viewer/test_commands.py tests/viewer/test_record.py
EXTRA_DIST += $(addprefix tests/viewer/,conftest.py desktop.py fake_collector.py stream.py \
	test_commands.py test_record.py test_window.py)

if GTK
check-window:
	$(MAKE) check TESTS=tests/viewer/test_window.py
endif

.PHONY: check-window
