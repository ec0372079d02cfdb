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

bench-boards: all
	@$(AM_TESTS_ENVIRONMENT) PYTHONPATH='$(abs_top_srcdir)/tests/support:$(abs_top_srcdir)/tests/system' \
		$(PYTHON) -B $(srcdir)/tests/bench/small_boards.py $(BENCH_FLAGS)

PHONY_TARGETS += bench bench-boards bench-link bench-pause
endif
