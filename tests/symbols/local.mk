check_PROGRAMS += tests/symbols/resolve
tests_symbols_resolve_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_symbols_resolve_LDADD = libmvsymbols.a libmtunwind.a $(VIEWER_LIBS)

TESTS += tests/symbols/test_formats.py tests/symbols/test_search.py
EXTRA_DIST += \
	tests/symbols/bench.py \
	tests/symbols/elf.py \
	tests/symbols/resolver.py \
	tests/symbols/sample.py \
	tests/symbols/samples \
	tests/symbols/test_cross.py \
	tests/symbols/test_formats.py \
	tests/symbols/test_search.py

check-symbols:
	$(MAKE) check TESTS=tests/symbols/test_cross.py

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
