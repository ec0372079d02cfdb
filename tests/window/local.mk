WINDOW_TESTS = tests/window/test_files.py tests/window/test_live.py tests/window/test_pages.py
EXTRA_DIST += $(WINDOW_TESTS) tests/window/conftest.py tests/window/desktop.py \
	tests/window/drag_source.py tests/window/relay.py

check-window:
	$(MAKE) check TESTS='$(WINDOW_TESTS)'

PHONY_TARGETS += check-window
