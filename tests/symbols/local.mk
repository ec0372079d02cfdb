check_PROGRAMS += tests/symbols/resolve
tests_symbols_resolve_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_symbols_resolve_LDADD = libmvsymbols.a $(VIEWER_LIBS)
