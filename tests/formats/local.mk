EXTRA_DIST += tests/formats

format_tests = \
	tests/formats/test_exports.py \
	tests/formats/test_heaptrack.py \
	tests/formats/test_pictures.py \
	tests/formats/test_serve.py \
	tests/formats/test_typing.py

check-formats: all
	$(MAKE) check TESTS='$(format_tests)'

# Devices, and seconds.
bench-serve: all
	MT_BUILD_DIR=. $(PYTHON) -B $(srcdir)/tests/formats/fleet.py 100 300

PHONY_TARGETS += check-formats bench-serve

EXTRA_PROGRAMS += tests/fuzz/heaptrack.fuzz
FUZZ_TARGETS += tests/fuzz/heaptrack.fuzz
tests_fuzz_heaptrack_fuzz_SOURCES = tests/fuzz/fuzz-heaptrack.c
tests_fuzz_heaptrack_fuzz_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_fuzz_heaptrack_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_heaptrack_fuzz_LDADD = $(MVCORE_LIBS)
