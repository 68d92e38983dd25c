"""Collects the C unit tests, and makes a skip a failure where everything must be present."""
import os

import pytest

pytest.register_assert_rewrite("support")

from support.cmocka import CmockaFile  # noqa: E402


def pytest_collect_file(parent, file_path):
    if file_path.match("unit_*.c"):
        return CmockaFile.from_parent(parent, path=file_path)
    return None


def fail_skip_in_ci(report):
    if report.skipped and os.environ.get("CI") == "true":
        reason = report.longrepr[-1] if isinstance(report.longrepr, tuple) else report.longrepr
        report.outcome = "failed"
        report.longrepr = f"No test may skip with CI=true. {reason}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    fail_skip_in_ci((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_skip_in_ci((yield).get_result())


def pytest_unconfigure(config):
    """Ends the run with one line of totals, errors counted as failures."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if not reporter or hasattr(config, "workerinput"):
        return
    passed, failed, errors, skipped = (
        len(reporter.stats.get(outcome, ())) for outcome in ("passed", "failed", "error", "skipped")
    )
    totals = f"{passed} passed, {failed + errors} failed"
    reporter.write_line(f"{totals}, {skipped} skipped" if skipped else totals)
