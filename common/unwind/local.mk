noinst_LIBRARIES += libmtunwind.a
libmtunwind_a_CFLAGS = $(DEVICE_CFLAGS)
libmtunwind_a_SOURCES = \
	common/unwind/unwind.h
