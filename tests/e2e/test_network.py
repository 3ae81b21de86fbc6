"""MPI over TCP, in a network namespace of the test's own."""
import os
import signal
import subprocess

import pytest

from harness.mpi import MPIS
from harness.verdict import expect_healthy

FIRST_PORT = 20000
TCP = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo",
       "OMPI_MCA_btl_tcp_port_min_v4": FIRST_PORT,
       "OMPI_MCA_btl_tcp_port_range_v4": 10}
MPI_PORTS = f"{FIRST_PORT}-{FIRST_PORT + 9}"
ISOLATED = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"',
            "sh"]

pytestmark = pytest.mark.parametrize("user", ["root"])


@pytest.fixture
def watch(sandbox, programs):
    mpi = MPIS["openmpi"]

    def start(size, source, *arguments):
        command = mpi.launch(size, programs.build(source, mpi), *arguments)
        return sandbox.watch(command, {"detect.blocked_after": "3s"},
                             prefix=ISOLATED, env=TCP)
    return start


def inside(job, *command):
    space = f"/proc/{job.popen.pid}/ns/net"
    assert os.readlink(space) != os.readlink("/proc/self/ns/net")
    subprocess.run(["nsenter", f"--net={space}", *command], check=True)


def filter_mpi(job, rule):
    inside(job, "nft", "table ip t { chain c { type filter hook input "
           f"priority 0; tcp dport {MPI_PORTS} {rule}; "
           f"tcp sport {MPI_PORTS} {rule}; }}; }}")


def test_dropped_packets_stall_the_job_until_they_flow(watch):
    job = watch(2, "ring.c", 5)
    job.wait_for_stdout("running")
    filter_mpi(job, "drop")
    job.wait_for_stderr("network stall")
    inside(job, "nft", "flush ruleset")
    assert job.wait() == 0
    incident = job.incident
    assert (incident["kind"], incident["certainty"]) == ("network_stall",
                                                         "confirmed")
    assert incident["culprit_nodes"] == job.report["job"]["nodes"]
    [link] = incident["network"]["dead_links"]
    assert link["peer_address"] == "127.0.0.1"
    assert link["queued_bytes"] > 0
    assert incident["resolved"]


@pytest.mark.full
def test_a_stopped_receiver_is_not_the_networks_fault(watch):
    job = watch(2, "stream.c", 1000000)
    job.wait_for_stdout("running")
    os.kill(job.rank_pid(1), signal.SIGSTOP)
    job.wait_for_stderr("is hung")
    job.popen.terminate()
    incident = job.incident
    assert (incident["kind"], incident["culprit_ranks"]) == ("rank_stuck", "1")
    assert incident["network"]["dead_links"] == []


@pytest.mark.full
def test_a_slow_link_is_no_hang(watch, sandbox):
    gate = sandbox.write("gate", "")
    job = watch(2, "stream.c", 1, gate)
    job.wait_for_stdout("running")
    inside(job, "ip", "link", "set", "lo", "mtu", "1500")
    filter_mpi(job, "limit rate over 130 kbytes/second burst 20 kbytes drop")
    gate.unlink()
    expect_healthy(job, 2)
    assert float(job.stdout.split()[-1]) > 4, "the call was too short to tell"
