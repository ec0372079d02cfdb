unit_tests = \
	tests/unit/blocks.test \
	tests/unit/classify.test \
	tests/unit/holders.test \
	tests/unit/ingest.test \
	tests/unit/measure.test \
	tests/unit/month.test \
	tests/unit/ring.test \
	tests/unit/seccomp.test \
	tests/unit/stream.test \
	tests/unit/tables.test \
	tests/unit/texts.test \
	tests/unit/wire.test

check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests)

tests_unit_blocks_test_SOURCES = tests/unit/test-blocks.c
tests_unit_blocks_test_LDADD = $(COLLECTOR_LIBS)
tests_unit_classify_test_SOURCES = tests/unit/test-classify.c tests/unit/fake-heap.h
tests_unit_classify_test_LDADD = $(COLLECTOR_LIBS)
tests_unit_holders_test_SOURCES = tests/unit/test-holders.c tests/unit/fake-heap.h
tests_unit_holders_test_LDADD = $(COLLECTOR_LIBS)
tests_unit_ingest_test_SOURCES = tests/unit/test-ingest.c
tests_unit_ingest_test_LDADD = $(COLLECTOR_LIBS)
tests_unit_measure_test_SOURCES = tests/unit/test-measure.c
tests_unit_measure_test_LDADD = $(COLLECTOR_LIBS)
tests_unit_month_test_SOURCES = tests/unit/test-month.c
tests_unit_month_test_LDADD = $(COLLECTOR_LIBS)
tests_unit_ring_test_SOURCES = tests/unit/test-ring.c collector/model/ring-reader.c
tests_unit_ring_test_CPPFLAGS = $(AM_CPPFLAGS)
tests_unit_ring_test_LDADD = -lpthread
tests_unit_seccomp_test_SOURCES = tests/unit/test-seccomp.c
tests_unit_seccomp_test_LDADD = $(COLLECTOR_LIBS)
tests_unit_stream_test_SOURCES = tests/unit/test-stream.c
tests_unit_stream_test_LDADD = $(COLLECTOR_LIBS)
tests_unit_tables_test_SOURCES = tests/unit/test-tables.c
tests_unit_tables_test_LDADD = $(COLLECTOR_LIBS)
tests_unit_texts_test_SOURCES = tests/unit/test-texts.c
tests_unit_texts_test_LDADD = $(COLLECTOR_LIBS)
tests_unit_wire_test_SOURCES = tests/unit/test-wire.c
tests_unit_wire_test_LDADD = libcommon.a

device_fuzzers = tests/fuzz/attach.fuzz tests/fuzz/heap.fuzz tests/fuzz/kernel-texts.fuzz \
	tests/fuzz/requests.fuzz tests/fuzz/ring.fuzz tests/fuzz/texts.fuzz

EXTRA_PROGRAMS += $(device_fuzzers)
FUZZ_TARGETS += $(device_fuzzers)

tests_fuzz_attach_fuzz_SOURCES = tests/fuzz/fuzz-attach.c
tests_fuzz_attach_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_attach_fuzz_LDADD = $(COLLECTOR_LIBS)
tests_fuzz_heap_fuzz_SOURCES = tests/fuzz/fuzz-heap.c tests/fuzz/heap-image.h
tests_fuzz_heap_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_heap_fuzz_LDADD = $(COLLECTOR_LIBS)
tests_fuzz_kernel_texts_fuzz_SOURCES = tests/fuzz/fuzz-kernel-texts.c
tests_fuzz_kernel_texts_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_kernel_texts_fuzz_LDADD = $(COLLECTOR_LIBS)
tests_fuzz_requests_fuzz_SOURCES = tests/fuzz/fuzz-requests.c
tests_fuzz_requests_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_requests_fuzz_LDADD = $(COLLECTOR_LIBS)
tests_fuzz_ring_fuzz_SOURCES = tests/fuzz/fuzz-ring.c
tests_fuzz_ring_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_ring_fuzz_LDADD = $(COLLECTOR_LIBS)
tests_fuzz_texts_fuzz_SOURCES = tests/fuzz/fuzz-texts.c
tests_fuzz_texts_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_texts_fuzz_LDADD = $(COLLECTOR_LIBS)
