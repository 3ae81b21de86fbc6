"""Fixtures of the end-to-end tests. docs/testing.md shows how to use them."""
import os
import shutil
import signal
import tempfile
import zlib
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import tree  # noqa: E402
from harness.mounts import Disk, Fuse  # noqa: E402
from harness.mpi import MPIS  # noqa: E402
from harness.pace import DEFAULTS, QUICK  # noqa: E402
from harness.programs import Programs  # noqa: E402
from harness.sandbox import Sandbox  # noqa: E402
from harness.services import Services  # noqa: E402

REPOSITORY = Path(__file__).resolve().parents[2]
USERS = ("root", "ordinary")


def pytest_configure():
    os.umask(0o022)
    tree.adopt_orphans()
    # Clean up after SIGTERM as after Ctrl-C, or hung ranks would spin on.
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def pytest_generate_tests(metafunc):
    """Runs a test that takes `mpi` on each MPI as each user. The quick set
    keeps one user for each MPI, chosen by the test's name."""
    if "mpi" not in metafunc.fixturenames:
        return
    only = metafunc.definition.get_closest_marker("mpis")
    quick_on = metafunc.definition.get_closest_marker("quick_on")
    first = zlib.crc32(metafunc.function.__name__.encode())
    cases = []
    for turn, name in enumerate(only.args if only else MPIS, first):
        for user in USERS:
            quick = (user == USERS[turn % 2]
                     or user == "ordinary" and os.getuid() != 0)
            if quick_on and name not in quick_on.args:
                quick = False
            cases.append(pytest.param(MPIS[name], user, id=f"{name}-{user}",
                                      marks=() if quick else pytest.mark.full))
    metafunc.parametrize("mpi, user", cases)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    sandbox = getattr(item, "funcargs", {}).get("sandbox")
    if report.failed and report.when == "call" and sandbox:
        report.sections.append(("commands", sandbox.transcript()))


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


@pytest.fixture(params=[
    pytest.param(QUICK, id="quick"),
    pytest.param(DEFAULTS, id="defaults", marks=pytest.mark.full)])
def pace(request):
    return request.param


@pytest.fixture
def user():
    """Parametrize a test over "user" to run it as "root" too."""
    return "ordinary"


@pytest.fixture
def sandbox(stage, bin_directory, user):
    if user == "root" and os.getuid() != 0:
        pytest.skip("runs jobpulse as root, which needs pytest to be root")
    box = Sandbox(stage, bin_directory, user)
    yield box
    box.close()


# These two ask for the sandbox so as to be thawed before it is closed: a
# process that is blocked in them cannot be killed.
@pytest.fixture
def disk(stage, sandbox):
    mount = Disk(stage)
    yield mount
    mount.close()


@pytest.fixture
def fuse(stage, programs, sandbox):
    mount = Fuse(stage, programs)
    yield mount
    mount.close()


@pytest.fixture
def services(sandbox):
    return Services(sandbox)
