# The unwinder reads ELF files too, so these go in its library.
libmtunwind_a_SOURCES += \
	common/elf/headers.c \
	common/elf/headers.h \
	common/elf/module-record.c \
	common/elf/module-record.h
