"""Adds --tap, which reports each test to Automake's driver."""

import pytest

pytest.register_assert_rewrite("harness")


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--tap", action="store_true", help="print a TAP line for each test")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("tap"):
        config.pluginmanager.register(Tap())


class Tap:
    def __init__(self) -> None:
        self.count = 0

    @pytest.hookimpl(trylast=True)  # type: ignore[misc]
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.passed and report.when != "call":
            return
        self.count += 1
        verdict = "not ok" if report.failed else "ok"
        skip = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
        reason = f" # SKIP {skip}" if report.skipped else ""
        print(f"\n{verdict} {self.count} {report.nodeid.split('::', 1)[1]}{reason}")
        print(f"# {report.duration:.1f} s", flush=True)

    def pytest_unconfigure(self) -> None:
        print(f"1..{self.count}")
