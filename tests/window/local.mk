WINDOW_TESTS = tests/window/test_files.py tests/window/test_live.py tests/window/test_pages.py
EXTRA_DIST += $(WINDOW_TESTS) tests/window/conftest.py tests/window/desktop.py \
	tests/window/drag_source.py tests/window/relay.py tests/window/test_soak.py

check-window:
	$(MAKE) check TESTS='$(WINDOW_TESTS)'

soak-window: memview
	MT_BUILD_DIR=$(abs_top_builddir) $(PYTHON) -B -m pytest -p no:cacheprovider -qs \
		$(srcdir)/tests/window/test_soak.py

PHONY_TARGETS += check-window soak-window

EXTRA_PROGRAMS += tests/window/bench-window
CLEANFILES += tests/window/bench-window
tests_window_bench_window_SOURCES = tests/window/bench-window.c
nodist_tests_window_bench_window_SOURCES = viewer/ui/resources.c
tests_window_bench_window_CPPFLAGS = $(VIEWER_CPPFLAGS) $(GTK_CFLAGS)
tests_window_bench_window_LDADD = $(memview_LDADD)

# The python workload's capture, and one of 100 million events.
bench-window: tests/window/bench-window tests/viewer/bench-capture memtraced libmemtrace.so
	PYTHONMALLOC=malloc ./memtraced run -o python.memtrace -- \
		$(PYTHON) $(srcdir)/tests/workloads/parse.py
	tests/viewer/bench-capture write long.memtrace 100 1000 1000
	@for run in python.memtrace 'python.memtrace live' long.memtrace 'long.memtrace live'; do \
		echo "$$run"; xvfb-run -a -s '-screen 0 1280x850x24' $< $$run || exit; \
	done; rm python.memtrace long.memtrace

PHONY_TARGETS += bench-window

check_PROGRAMS += tests/window/legend.test tests/window/names.test
TESTS += tests/window/legend.test tests/window/names.test
tests_window_legend_test_SOURCES = tests/window/test-legend.c
tests_window_legend_test_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_window_legend_test_LDADD = $(MVCORE_LIBS)
tests_window_names_test_SOURCES = tests/window/test-names.c
tests_window_names_test_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_window_names_test_LDADD = $(MVCORE_LIBS)
