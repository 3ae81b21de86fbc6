"""Fixtures of the package tests, which never change this machine."""
import contextlib
import os
import subprocess

import pytest

pytest.register_assert_rewrite("machine")

from machine import REPOSITORY, Machine  # noqa: E402


@pytest.fixture(scope="session")
def build():
    return REPOSITORY / os.environ.get("JOBPULSE_BUILD_DIR", "build")


@pytest.fixture(scope="session")
def debs(build, tmp_path_factory):
    """Packages of the existing build."""
    output = tmp_path_factory.mktemp("debs")
    subprocess.run([REPOSITORY / "packaging/build", "deb", output], check=True,
                   env={**os.environ, "JOBPULSE_PREBUILT": str(build),
                        "DEB_BUILD_OPTIONS": "noautodbgsym",
                        "DPKG_DEB_COMPRESSOR_LEVEL": "0"})
    return sorted(output.glob("*.deb"))


@pytest.fixture(scope="session")
def heat(tmp_path_factory):
    """A program whose rank 2 of 4 leaves its loop early."""
    program = tmp_path_factory.mktemp("programs") / "heat"
    subprocess.run(["mpicc.openmpi", "-O2", "-g", "-o", program,
                    REPOSITORY / "examples/heat.c"], check=True)
    program.chmod(0o755)
    return program


@pytest.fixture
def machine():
    if os.getuid() != 0:
        pytest.skip("boots systemd in namespaces, which needs root")
    with contextlib.closing(Machine()) as booted:
        booted.await_boot()
        yield booted
        print(booted.log())


@pytest.fixture
def installed(machine, debs):
    """A machine with both packages, and no key."""
    machine.install(debs)
    return machine


@pytest.fixture
def running(installed):
    """Likewise with a key, short thresholds, and both services connected."""
    installed.configure("log.level: info", "detect.blocked_after: 2s")
    installed.run("jobpulse", "key", "create")
    installed.run("systemctl", "start", "jobpulsed", "jobpulse-agent")
    installed.await_log("jobpulse-agent", "connected to")
    return installed
