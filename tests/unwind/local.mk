check_PROGRAMS += tests/unwind/derive-rules tests/unwind/paths.test tests/unwind/rules.test \
	tests/unwind/walk-samples
TESTS += tests/unwind/paths.test tests/unwind/rules.test

tests_unwind_derive_rules_SOURCES = tests/unwind/abis.h tests/unwind/derive-rules.c
tests_unwind_derive_rules_LDADD = libmtunwind.a

tests_unwind_paths_test_SOURCES = \
	tests/unwind/capture.S \
	tests/unwind/paths.c \
	tests/unwind/paths.h \
	tests/unwind/test-paths.c \
	tests/unwind/walker.c \
	tests/unwind/walker.h
tests_unwind_paths_test_LDADD = libmtunwind.a -lpthread

tests_unwind_rules_test_SOURCES = tests/unwind/fake-program.h tests/unwind/test-rules.c
tests_unwind_rules_test_LDADD = libmtunwind.a

tests_unwind_walk_samples_SOURCES = tests/unwind/sampler.h tests/unwind/walk-samples.c
tests_unwind_walk_samples_LDADD = libmtunwind.a libcommon.a

slow_unwind_tests = \
	tests/unwind/test_footprint.py \
	tests/unwind/test_oracle.py \
	tests/unwind/test_paths.py \
	tests/unwind/test_samples.py \
	tests/unwind/test_software.py

EXTRA_DIST += \
	$(slow_unwind_tests) \
	tests/unwind/binary.py \
	tests/unwind/builds.py \
	tests/unwind/corpus.py \
	tests/unwind/libc-tour.c \
	tests/unwind/opaque-frame.c \
	tests/unwind/oracle.py \
	tests/unwind/sampler.c \
	tests/unwind/software.py \
	tests/unwind/steady.c \
	tests/unwind/survey.py \
	tests/unwind/traced-paths.c

if VIEWER
check-unwind:
	$(MAKE) check TESTS='$(slow_unwind_tests)'

unwind-oracle: tests/unwind/derive-rules
	$(AM_TESTS_ENVIRONMENT) MT_ORACLE=full \
		$(PYTEST) -qs $(srcdir)/tests/unwind/test_oracle.py

unwind-shares unwind-costs unwind-instructions: all
	$(AM_TESTS_ENVIRONMENT) $(PYTHON) -B $(srcdir)/tests/unwind/survey.py $(@:unwind-%=%)
endif

PHONY_TARGETS += check-unwind unwind-costs unwind-instructions unwind-oracle unwind-shares

unwind_fuzzers = tests/fuzz/decoders.fuzz tests/fuzz/eh-frame.fuzz tests/fuzz/exidx.fuzz \
	tests/fuzz/sample.fuzz
EXTRA_PROGRAMS += $(unwind_fuzzers)
FUZZ_TARGETS += $(unwind_fuzzers)

tests_fuzz_decoders_fuzz_SOURCES = tests/fuzz/fuzz-decoders.c
tests_fuzz_decoders_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_decoders_fuzz_LDADD = libmtunwind.a

tests_fuzz_eh_frame_fuzz_SOURCES = tests/fuzz/fuzz-eh-frame.c
tests_fuzz_eh_frame_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_eh_frame_fuzz_LDADD = libmtunwind.a

tests_fuzz_exidx_fuzz_SOURCES = tests/fuzz/fuzz-exidx.c
tests_fuzz_exidx_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_exidx_fuzz_LDADD = libmtunwind.a

tests_fuzz_sample_fuzz_SOURCES = tests/fuzz/fuzz-sample.c
tests_fuzz_sample_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_sample_fuzz_LDADD = libmtunwind.a
