EXTRA_DIST += tests/perf

check_PROGRAMS += tests/perf/parsers.test
TESTS += tests/perf/parsers.test
tests_perf_parsers_test_SOURCES = tests/perf/test-parsers.c
tests_perf_parsers_test_LDADD = $(COLLECTOR_LIBS)

EXTRA_PROGRAMS += tests/fuzz/perf.fuzz
FUZZ_TARGETS += tests/fuzz/perf.fuzz
tests_fuzz_perf_fuzz_SOURCES = tests/fuzz/fuzz-perf.c
tests_fuzz_perf_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_perf_fuzz_LDADD = $(COLLECTOR_LIBS)

EXTRA_PROGRAMS += tests/fuzz/probe.fuzz
FUZZ_TARGETS += tests/fuzz/probe.fuzz
tests_fuzz_probe_fuzz_SOURCES = tests/fuzz/fuzz-probe.c
tests_fuzz_probe_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_probe_fuzz_LDADD = $(COLLECTOR_LIBS)

if VIEWER
perf_pytest = $(PYTEST) $(srcdir)/tests/perf

perf_tests = \
	tests/perf/test_events.py \
	tests/perf/test_probes.py \
	tests/perf/test_samples.py \
	tests/perf/test_viewers.py

check-perf:
	$(MAKE) check TESTS='$(perf_tests)'

# These print the figures in docs/performance.md.
perf-boards: all
	$(AM_TESTS_ENVIRONMENT) \
	MT_TARGETS='board-armhf board-aarch64 board-mipsel board-mips64el' $(perf_pytest) -s && \
	MT_TARGETS='board-armhf board-mipsel' MT_COMPAT=1 $(perf_pytest) -s

bench-perf: all
	$(AM_TESTS_ENVIRONMENT) $(PYTHON) -B $(srcdir)/tests/perf/compare.py

PHONY_TARGETS += bench-perf check-perf perf-boards
endif
