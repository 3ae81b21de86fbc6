"""For tests of the services in trouble: what must hold whatever the fault."""
import json
import os
import re
import signal
import socket
import time
from pathlib import Path

from harness import wire
from harness.api import Api
from harness.mpi import MPIS
from harness.process import wait_until

MPI = MPIS["mpich"]
MIB = 1 << 20


class Bystander:
    """A healthy MPI job that has nothing to do with the fault."""

    def __init__(self, services, programs, name="bystander", prefix=(),
                 **options):
        self.id = name
        self._services = services
        self.process = services.sandbox.start(
            [*prefix, *MPI.launch(2, programs.build("canary.c", MPI))],
            env={"PBS_JOBID": name}, **options)
        self.process.wait_for_stdout("running")

    def show(self):
        """Its report, or an empty one while the daemon has none."""
        asked = self._services.sandbox.jobpulse("show", self.id, "--json", "-")
        return json.loads(asked.stdout or '{"worlds": [], "incidents": []}')

    def await_watch(self):
        wait_until(lambda: [world for world in self.show()["worlds"]
                            if world["seen_ranks"] == "0-1"], "the world")
        return self

    def signal(self, number):
        os.kill(self.process.rank_pid(1), number)

    def expect_hang(self):
        """Its first incident is the hang that this causes."""
        assert self.show()["incidents"] == []
        self.signal(signal.SIGSTOP)
        incident, = wait_until(lambda: self.show()["incidents"], "the hang")
        assert (incident["kind"], incident["culprit_ranks"]) == (
            "rank_stuck", "1")
        return incident


def expect_answers(services):
    assert services.sandbox.jobpulse("jobs").status == 0
    assert services.sandbox.jobpulse("history").status == 0
    assert Api(services).request("/api/v1/overview").status == 200


def expect_service(services, programs):
    Bystander(services, programs).await_watch().expect_hang()
    expect_answers(services)


def expect_said_once(process, pattern, timeout=60):
    """And little else."""
    process.wait_for_stderr(pattern, timeout)
    assert len(re.findall(pattern, process.stderr)) == 1
    assert process.stderr.count("\n") < 20


def peak_bytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) << 10


def expect_rest(pid, seconds=2):
    """A process that spins would use all of a core that it can get."""
    def runnable_seconds():
        on_cpu, queued, _ = Path(f"/proc/{pid}/schedstat").read_text().split()
        return (int(on_cpu) + int(queued)) / 1e9
    before = runnable_seconds()
    time.sleep(seconds)
    assert runnable_seconds() - before < seconds / 2


def hook(sandbox, job, *arguments):
    """Runs a prolog or an epilog of a job of root's, and returns what it
    said."""
    ran = sandbox.jobpulse("hook", *arguments, "--user", "root",
                           env={"PBS_JOBID": job})
    assert ran.status == 0
    return ran.stderr


def connect_as_agent(services, node):
    """A socket on which to speak for a node, through openssl's TLS."""
    key = re.search(r"^key (\w+)",
                    Path(services.settings["key_file"]).read_text(), re.M)[1]
    ours, theirs = socket.socketpair()
    with theirs:
        services.sandbox.start(
            ["openssl", "s_client", "-quiet", "-nocommands", "-tls1_3", "-psk",
             key, "-psk_identity", "jobpulse", "-connect",
             f"127.0.0.1:{services.port}"], stdin=theirs, stdout=theirs)
    ours.sendall(wire.hello(wire.AGENT, node))
    services.daemon.wait_for_stderr(f"{node} connected")
    return ours
