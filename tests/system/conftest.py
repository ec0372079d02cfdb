"""These tests run on the targets in MT_TARGETS."""

from harness.fixtures import *  # noqa: F401,F403
