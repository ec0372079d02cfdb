EXTRA_DIST += tests/packaging

packaging_tests = \
	tests/packaging/test_data.py \
	tests/packaging/test_manual.py \
	tests/packaging/test_sanitizer_logs.py \
	tests/packaging/test_translations.py

check-packaging: all
	$(MAKE) check TESTS='$(packaging_tests)'

# Many whole builds. scripts/test has run the tests, so distcheck runs one of each kind.
release-check:
	$(MAKE) distcheck TESTS='tests/unit/wire.test tests/viewer/test_commands.py'
	$(MAKE) check-libcs FOREIGN_TARGETS='$(foreign_targets)'
	MT_TARGETS=armhf-uclibc $(MAKE) check TESTS=tests/system/test_static.py
	$(MAKE) day-eight
	$(MAKE) kits
	MT_TARGETS='board-armhf board-mipsel board-aarch64' $(MAKE) check \
		TESTS='tests/system/test_deploy.py tests/system/slow/test_bare_device.py'
	$(MAKE) check TESTS='tests/packaging/test_portability.py tests/packaging/test_release.py'

PHONY_TARGETS += check-packaging release-check
