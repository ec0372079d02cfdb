# The unwinder reads ELF files too, so these go in its library.
libmtunwind_a_SOURCES += \
	common/elf/hashes.h \
	common/elf/headers.c \
	common/elf/headers.h \
	common/elf/module-record.c \
	common/elf/module-record.h

# A module's headers are read once, so on any processor only the size of that code matters.
$(filter common/elf/%,$(libmtunwind_a_OBJECTS)): override CFLAGS := $(CFLAGS:-O2=-Os)
