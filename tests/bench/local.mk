EXTRA_DIST += tests/bench

if VIEWER
bench: all
	@$(AM_TESTS_ENVIRONMENT) PYTHONPATH='$(abs_top_srcdir)/tests/support' \
		$(PYTHON) -B $(srcdir)/tests/bench/bench.py $(BENCH_FLAGS)

bench-pause: all
	$(AM_TESTS_ENVIRONMENT) PYTHONPATH='$(abs_top_srcdir)/tests/support' \
		$(PYTHON) -B $(srcdir)/tests/bench/pause.py

bench-link:
	$(AM_TESTS_ENVIRONMENT) $(PYTHON) -B $(srcdir)/tests/bench/link.py

PHONY_TARGETS += bench bench-link bench-pause
endif
