noinst_LIBRARIES += libmvsymbols.a
libmvsymbols_a_CPPFLAGS = $(VIEWER_CPPFLAGS)
libmvsymbols_a_SOURCES = \
	viewer/symbols/compression.c \
	viewer/symbols/compression.h \
	viewer/symbols/debug-info.c \
	viewer/symbols/debug-info.h \
	viewer/symbols/die-names.c \
	viewer/symbols/die-names.h \
	viewer/symbols/dir-index.c \
	viewer/symbols/dir-index.h \
	viewer/symbols/dwarf-cursor.h \
	viewer/symbols/dynamic.c \
	viewer/symbols/dynamic.h \
	viewer/symbols/elf-file.c \
	viewer/symbols/elf-file.h \
	viewer/symbols/identity.c \
	viewer/symbols/identity.h \
	viewer/symbols/line-header.c \
	viewer/symbols/line-header.h \
	viewer/symbols/line-table.c \
	viewer/symbols/line-table.h \
	viewer/symbols/locator.c \
	viewer/symbols/locator.h \
	viewer/symbols/names.c \
	viewer/symbols/names.h \
	viewer/symbols/range-map.c \
	viewer/symbols/range-map.h \
	viewer/symbols/scopes.c \
	viewer/symbols/scopes.h \
	viewer/symbols/split-dwarf.c \
	viewer/symbols/split-dwarf.h \
	viewer/symbols/symbol-table.c \
	viewer/symbols/symbol-table.h \
	viewer/symbols/symbolizer.c \
	viewer/symbols/symbolizer.h \
	viewer/symbols/sysroot.c \
	viewer/symbols/sysroot.h
