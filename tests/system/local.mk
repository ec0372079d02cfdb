# All of tests/system/test_*.py runs once for each target, as tests/system/NAME.target, so that
# targets run side by side and a board boots once. That file has the target, and markers to select.
TARGET_LOG_DRIVER = $(TEST_LOG_DRIVER)
TARGET_LOG_COMPILER = $(SHELL) -c 'read -r name marks <"$$0"; MT_TARGETS=$$name \
	exec $(PY_LOG_COMPILER) -m "$$marks" $(srcdir)/tests/system --ignore $(srcdir)/tests/system/slow'

tests/system/%.target:
	@$(MKDIR_P) $(@D) && echo $* >$@

tests/system/quick.target:
	@$(MKDIR_P) $(@D) && echo x86_64 not waits >$@

tests/system/waiting.target:
	@$(MKDIR_P) $(@D) && echo x86_64 waits >$@

tests/system/sanitized.target:
	@$(MKDIR_P) $(@D) && echo x86_64 not unsanitized >$@

tests/system/unsanitized.target:
	@$(MKDIR_P) $(@D) && echo x86_64 unsanitized >$@

emulated_targets = $(filter-out $(LEFT_OUT_TARGETS), \
	$(shell $(AWK) '/^[a-z]/ && $$4 != "-" && $$5 != "-" { print $$1 }' $(srcdir)/scripts/targets))

if VIEWER
check_PROGRAMS += tests/system/raw-stacks
tests_system_raw_stacks_CPPFLAGS = $(VIEWER_CPPFLAGS)
tests_system_raw_stacks_LDADD = $(MVCORE_LIBS)

TESTS += tests/system/quick.target

NATIVE_TARGETS = waiting x86_64-musl
check-native:
	$(MAKE) check TESTS='$(NATIVE_TARGETS:%=tests/system/%.target)'

check-cross:
	$(MAKE) check TESTS='$(emulated_targets:%=tests/system/%.target)'

# Automake runs the unit tests in the device's build folder, and prints its summary from there.
check-big-endian:
	folder=$$($(srcdir)/scripts/build-device mips device all) && \
	eval "$$($(srcdir)/scripts/toolchain mips)" && \
	flock "$$folder/lock" $(MAKE) -C "$$folder" check-TESTS TESTS='$(unit_tests)' \
		check_PROGRAMS='$(unit_tests)' LIBS=-latomic TEST_LOG_COMPILER="$$emulator -L $$root"

# The libcs of other systems. Only the first needs nothing but apt, and little time.
FOREIGN_TARGETS = armhf-glibc2.31
foreign_targets = $(shell $(AWK) '/^[a-z]/ && $$5 == "-" { print $$1 }' $(srcdir)/scripts/targets)
check-libcs:
	MT_TARGETS='$(FOREIGN_TARGETS)' $(MAKE) check \
		TESTS='tests/system/test_exactness.py tests/system/test_libcs.py'

check-boards:
	$(MAKE) check TESTS='tests/system/board-armhf.target tests/system/board-mipsel.target'

HEAP_BOARDS = armhf mipsel aarch64
day-eight:
	MT_TARGETS='$(shell $(AWK) '/^[a-z]/ { print $$1 }' $(srcdir)/scripts/targets)' \
		$(MAKE) check TESTS=tests/system/test_heap_walk.py
	MT_TARGETS='$(HEAP_BOARDS:%=board-%) $(HEAP_BOARDS:%=board-%-musl)' \
		$(MAKE) check TESTS=tests/system/slow/test_day_eight.py

slow_tests = \
	tests/system/slow/test_leak_peers.py \
	tests/system/slow/test_soak.py \
	tests/system/slow/test_software.py \
	tests/system/slow/test_workloads.py

check-workloads:
	$(MAKE) check TESTS='$(slow_tests)'

# These mostly wait, for a leak to fill a board's memory.
POWER_BOARDS = armhf mipsel
POWER_CUTS = 1
check-power:
	MT_POWER_CUTS=$(POWER_CUTS) $(MAKE) check \
		TESTS='$(POWER_BOARDS:%=tests/system/slow/test_oom_%.py)'

SOAK_SECONDS = 1800
soak: all
	$(AM_TESTS_ENVIRONMENT) MT_SOAK_SECONDS=$(SOAK_SECONDS) \
		$(PYTEST) -s $(srcdir)/tests/system/slow/test_soak.py

ATTACH_ROUNDS = 1000
ATTACH_TARGETS = x86_64 x86_64-musl
soak-attach: all
	$(AM_TESTS_ENVIRONMENT) MT_ATTACH_ROUNDS=$(ATTACH_ROUNDS) MT_TARGETS='$(ATTACH_TARGETS)' \
		$(PYTEST) -s $(srcdir)/tests/system/slow/test_attach_soak.py

PHONY_TARGETS += soak-attach check-big-endian check-boards check-cross check-libcs check-native \
	day-eight \
	check-power check-workloads soak
endif
