"""Fixtures of the tests on real Slurm. docs/testing.md shows their use."""
import os
import tempfile
from pathlib import Path

import pytest

from testbed.cluster import Cluster
from testbed.hosts import Hosts
from testbed.slurm import Slurm


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    cluster = getattr(item, "funcargs", {}).get("cluster")
    if report.failed and report.when == "call" and cluster:
        report.sections.append(("cluster", cluster.transcript()))


@pytest.fixture(scope="module")
def slurm(stage, bin_directory):
    """Do not use `sandbox` in the same module: closing it ends the hosts."""
    if os.getuid() != 0:
        pytest.skip("Slurm needs pytest to be root")
    with tempfile.TemporaryDirectory(dir=stage) as state:
        os.chmod(state, 0o755)
        hosts = Hosts(stage, Path(state))
        try:
            scheduler = Slurm(hosts)
            hosts.boot()
            scheduler.start()
            yield scheduler
        finally:
            hosts.close()


@pytest.fixture
def cluster(slurm):
    installation = Cluster(slurm)
    yield installation
    installation.close()
