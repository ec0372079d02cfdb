# Every test speaks TAP: compiled ones end in .test, and pytest files in .py.
TEST_EXTENSIONS = .test .py .target .fuzz
TEST_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
PY_LOG_DRIVER = $(TEST_LOG_DRIVER)
# Compiled modules go to the build folder. Were they not written, each start would compile them all.
PYTEST = env -u PYTHONDONTWRITEBYTECODE \
	$(PYTHON) -X pycache_prefix=$(abs_top_builddir)/tests/compiled/python -m pytest
PY_LOG_COMPILER = $(PYTEST) --tap
AM_TESTS_ENVIRONMENT = \
	export MT_BUILD_DIR='$(abs_top_builddir)' G_TEST_SRCDIR='$(abs_top_srcdir)' \
	       G_TEST_BUILDDIR='$(abs_top_builddir)' PYTHONPATH='$(abs_top_srcdir)/tests/support';

EXTRA_DIST += tests/conftest.py tests/fuzz tests/programs tests/pytest.ini tests/support \
	tests/system tests/unit/tap.h tests/workloads

include tests/bench/local.mk
include tests/perf/local.mk
include tests/system/local.mk
include tests/unit/local.mk
include tests/unwind/local.mk
if VIEWER
include tests/formats/local.mk
include tests/packaging/local.mk
packaging_tests += tests/packaging/test_tidy.py
include tests/symbols/local.mk
include tests/viewer/local.mk
endif

# Automake takes a listed folder from the build tree too, with all that the tests have left there.
leftovers = '*.o' '*.log' '*.trs' '*.target' '*.corpus' .deps .dirstamp __pycache__
dist-hook:
	cd $(distdir) && rm -f $(check_PROGRAMS) $(EXTRA_PROGRAMS)
	find $(distdir)/tests \( -false $(leftovers:%=-o -name %) \) -prune -exec rm -rf {} +

clean-local:
	rm -rf device fuzzing tests/compiled $(FUZZ_TARGETS)
	rm -f tests/system/*.target tests/system/*.log tests/system/*.trs

if VIEWER
# `make fuzz` builds a tree with sanitizers, in which the targets below it are used.
FUZZ_SECONDS = 60
FUZZ_LOG_DRIVER = $(TEST_LOG_DRIVER)
FUZZ_LOG_COMPILER = $(srcdir)/scripts/run-fuzzer $(FUZZ_SECONDS)

fuzz:
	$(srcdir)/scripts/configure-sanitized fuzzing
	$(MAKE) -C fuzzing run-fuzzers

run-fuzzers: $(BUILT_SOURCES)
	$(MAKE) check-TESTS TESTS='$(FUZZ_TARGETS)' check_PROGRAMS=

# All but the shim, whose job the sanitizers' allocator would take. PLAIN_SHIM stands in for it.
sanitized-programs: $(BUILT_SOURCES)
	$(MAKE) memtraced memview $(check_PROGRAMS) $(FUZZ_TARGETS)

sanitized-tests: sanitized-programs
	cp '$(PLAIN_SHIM)' libmemtrace.so
	PYTEST_ADDOPTS= $(MAKE) check-TESTS \
		TESTS='$(filter-out %.target,$(TESTS)) tests/system/sanitized.target'

# What a plain build has to run when the above runs in another. The device's unit tests and the
# released captures take little time, so they run in both. So do the mixtures, of which the
# sanitizers get only a few.
left_to_sanitizers = tests/symbols/% tests/viewer/% %.target
also_unsanitized = tests/viewer/mixtures.test tests/system/unsanitized.target
unsanitized-tests:
	$(MAKE) check TESTS='$(filter-out $(left_to_sanitizers),$(TESTS)) $(also_unsanitized)'

PHONY_TARGETS += fuzz run-fuzzers sanitized-programs sanitized-tests unsanitized-tests
endif
