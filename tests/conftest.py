"""What every pytest suite shares: which tests run, and the built programs."""
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "testbed")

from harness import tree  # noqa: E402
from harness.programs import Programs  # noqa: E402

REPOSITORY = Path(__file__).resolve().parents[1]


def pytest_configure():
    os.umask(0o022)
    tree.adopt_orphans()
    # Clean up after SIGTERM as after Ctrl-C, or hung ranks would spin on.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Started in the background, we would pass these on to commands as ignored.
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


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


@pytest.fixture(scope="session")
def stage():
    """A directory that every user can read, which the checkout may not be.
    Its path is short, because those of Unix sockets are limited."""
    with tempfile.TemporaryDirectory(prefix="e2e-", dir="/tmp") as directory:
        os.chmod(directory, 0o755)
        yield Path(directory).resolve()


@pytest.fixture(scope="session")
def bin_directory(stage):
    """A copy of the built programs."""
    build = REPOSITORY / os.environ.get("JOBPULSE_BUILD_DIR", "build")
    if not (build / "bin" / "jobpulse").exists():
        pytest.exit(f"{build}/bin/jobpulse is missing: run ./dev build", 1)
    (stage / "bin").mkdir()
    for path in (build / "bin").iterdir():
        Path(shutil.copy(path, stage / "bin")).chmod(0o755)
    return stage / "bin"


@pytest.fixture(scope="session")
def programs(stage):
    return Programs(stage / "programs")
