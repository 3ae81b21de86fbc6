"""Fixtures of the end-to-end tests. docs/testing.md shows how to use them."""
import ctypes
import os
import subprocess
import zlib

import pytest

from harness.mounts import Disk, Fuse
from harness.mpi import MPIS
from harness.pace import DEFAULTS, QUICK
from harness.sandbox import Sandbox
from harness.services import Services

CLONE_NEWNET = 0x40000000
USERS = ("root", "ordinary")


def pytest_generate_tests(metafunc):
    """Runs a test that takes `mpi` on each MPI as each user. The quick set
    keeps one of these pairs, chosen by the test's name, or one user for each
    MPI that quick_on names."""
    if "mpi" not in metafunc.fixturenames:
        return
    only = metafunc.definition.get_closest_marker("mpis")
    quick_on = metafunc.definition.get_closest_marker("quick_on")
    first = zlib.crc32(metafunc.function.__name__.encode())
    cases = []
    names = list(only.args if only else MPIS)
    quick_names = (quick_on.args if quick_on
                   else [names[first // 2 % len(names)]])
    for turn, name in enumerate(names, first):
        for user in USERS:
            quick = (user == USERS[turn % 2]
                     or user == "ordinary" and os.getuid() != 0)
            if name not in quick_names:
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


@pytest.fixture(params=[
    pytest.param(QUICK, id="quick"),
    pytest.param(DEFAULTS, id="defaults", marks=pytest.mark.full)])
def pace(request):
    return request.param


@pytest.fixture(params=[
    "plain", pytest.param("probed", marks=pytest.mark.full),
    pytest.param("unsampled", marks=pytest.mark.full)])
def each_rung(request, sandbox, programs):
    """Repeats a test with the probe, and with the probe but no perf events."""
    if request.param != "plain":
        sandbox.probe = "on"
    if request.param == "unsampled":
        sandbox.prefix = [programs.build("refuse_perf.c")]


def pytest_collection_modifyitems(items):
    """With the probe, the quick pace is enough."""
    def is_spared(item):
        chosen = item.callspec.params if hasattr(item, "callspec") else {}
        return (chosen.get("each_rung", "plain") != "plain"
                and chosen.get("pace") is DEFAULTS)
    items[:] = [item for item in items if not is_spared(item)]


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


@pytest.fixture(scope="module")
def private_network():
    """For programs that listen on all addresses. It has a second device, as
    PRRTE's daemons refuse to talk over loopback alone."""
    if os.getuid() != 0:
        pytest.skip("makes a network namespace, which needs pytest to be root")
    libc = ctypes.CDLL(None)
    with open("/proc/thread-self/ns/net") as outside:
        assert libc.unshare(CLONE_NEWNET) == 0
        try:
            subprocess.run(
                ["ip", "-batch", "-"], text=True, check=True,
                input="link set lo up\n"
                      "link add eth0 type veth peer name eth1\n"
                      "address add 192.0.2.1/24 dev eth0\n"
                      "link set eth0 up\nlink set eth1 up\n")
            yield
        finally:
            assert libc.setns(outside.fileno(), CLONE_NEWNET) == 0
