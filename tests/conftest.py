"""Which tests run, in every pytest suite."""
import os

import pytest


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true",
                     help="also run the slow and exhaustive tests")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        config.hook.pytest_deselected(
            items=[item for item in items if item.get_closest_marker("full")])
        items[:] = [i for i in items if not i.get_closest_marker("full")]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"no test may skip in CI: {report.longrepr}"
