# Every test speaks TAP: compiled ones end in .test, and pytest files in .py.
TEST_EXTENSIONS = .test .py .target
TEST_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
PY_LOG_DRIVER = $(TEST_LOG_DRIVER)
PY_LOG_COMPILER = $(PYTHON) -B -m pytest -p no:cacheprovider --tap
AM_TESTS_ENVIRONMENT = \
	export MT_BUILD_DIR='$(abs_top_builddir)' G_TEST_SRCDIR='$(abs_top_srcdir)' \
	       G_TEST_BUILDDIR='$(abs_top_builddir)';

EXTRA_DIST += tests/conftest.py tests/fuzz tests/programs tests/system tests/unit/tap.h

include tests/system/local.mk
include tests/unit/local.mk
include tests/unwind/local.mk
if VIEWER
include tests/symbols/local.mk
include tests/viewer/local.mk
endif
