ACLOCAL_AMFLAGS = -I m4

if VIEWER
SUBDIRS = po
endif

AM_CPPFLAGS = -I$(top_srcdir) $(FIRST_INCLUDE) -include config.h -D_GNU_SOURCE
AM_CFLAGS = -std=gnu11 $(WARNING_CFLAGS)

# For code that seldom runs: on a small device, its size counts for more than its speed.
COLD_CFLAGS = $(if $(filter arm% mips%,$(host_cpu)),$(CFLAGS:-O2=-Os),$(CFLAGS))

bin_PROGRAMS =
check_PROGRAMS =
noinst_LIBRARIES =
EXTRA_PROGRAMS =
FUZZ_TARGETS =
BUILT_SOURCES =
CLEANFILES =
PHONY_TARGETS =
TESTS =
EXTRA_DIST = CHANGELOG.md CONTRIBUTING.md LICENSE README.md docs scripts

include common/local.mk
include common/unwind/local.mk
include preload/local.mk
include collector/local.mk
include data/local.mk
include data/services/local.mk
include man/local.mk
include tests/local.mk
if VIEWER
include viewer/local.mk
endif
include scripts/quick-build.mk

.PHONY: $(PHONY_TARGETS)
