check_PROGRAMS += tests/symbols/resolve
tests_symbols_resolve_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_symbols_resolve_LDADD = libmvsymbols.a libmtunwind.a $(VIEWER_LIBS)

TESTS += \
	tests/symbols/test_console_log.py \
	tests/symbols/test_formats.py \
	tests/symbols/test_search.py

slow_symbol_tests = \
	tests/symbols/test_cross.py \
	tests/symbols/test_debuginfod.py \
	tests/symbols/test_device.py \
	tests/symbols/test_places.py

EXTRA_DIST += \
	$(slow_symbol_tests) \
	tests/symbols/bench.py \
	tests/symbols/captures.py \
	tests/symbols/conftest.py \
	tests/symbols/fake_device.py \
	tests/symbols/sample.py \
	tests/symbols/samples \
	tests/symbols/starts.py \
	tests/symbols/test_console_log.py \
	tests/symbols/test_formats.py \
	tests/symbols/test_search.py \
	tests/symbols/throttle.py

check-symbols:
	$(MAKE) check TESTS='$(slow_symbol_tests)'

EXTRA_PROGRAMS += tests/fuzz/elf-symbols.fuzz tests/fuzz/line-table.fuzz
FUZZ_TARGETS += tests/fuzz/elf-symbols.fuzz tests/fuzz/line-table.fuzz

tests_fuzz_elf_symbols_fuzz_SOURCES = tests/fuzz/fuzz-elf-symbols.c
tests_fuzz_elf_symbols_fuzz_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_fuzz_elf_symbols_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_elf_symbols_fuzz_LDADD = libmvsymbols.a libmtunwind.a $(VIEWER_LIBS)

tests_fuzz_line_table_fuzz_SOURCES = tests/fuzz/fuzz-line-table.c
tests_fuzz_line_table_fuzz_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_fuzz_line_table_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_line_table_fuzz_LDADD = libmvsymbols.a libmtunwind.a $(VIEWER_LIBS)

EXTRA_PROGRAMS += tests/fuzz/console-log.fuzz tests/fuzz/packed-names.fuzz tests/fuzz/link.fuzz
FUZZ_TARGETS += tests/fuzz/console-log.fuzz tests/fuzz/packed-names.fuzz tests/fuzz/link.fuzz
FUZZ_FRAMING = tests/symbols/framing.c tests/symbols/framing.h

tests_fuzz_console_log_fuzz_SOURCES = tests/fuzz/fuzz-console-log.c
tests_fuzz_console_log_fuzz_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_fuzz_console_log_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_console_log_fuzz_LDADD = $(MVCORE_LIBS)

tests_fuzz_link_fuzz_SOURCES = tests/fuzz/fuzz-link.c $(FUZZ_FRAMING)
tests_fuzz_link_fuzz_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_fuzz_link_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_link_fuzz_LDADD = $(MVCORE_LIBS)

tests_fuzz_packed_names_fuzz_SOURCES = tests/fuzz/fuzz-packed-names.c $(FUZZ_FRAMING)
tests_fuzz_packed_names_fuzz_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_fuzz_packed_names_fuzz_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_packed_names_fuzz_LDADD = $(MVCORE_LIBS)
