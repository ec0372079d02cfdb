unit_tests = tests/unit/wire.test

check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests)

tests_unit_wire_test_SOURCES = tests/unit/test-wire.c
tests_unit_wire_test_LDADD = libcommon.a
