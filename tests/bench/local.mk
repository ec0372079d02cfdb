EXTRA_DIST += tests/bench/bench.py

if VIEWER
bench: all
	$(AM_TESTS_ENVIRONMENT) PYTHONPATH='$(abs_top_srcdir)/tests/system' \
		$(PYTHON) -B $(srcdir)/tests/bench/bench.py $(BENCH_FLAGS)

.PHONY: bench
endif
