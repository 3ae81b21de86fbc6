"""The agent and the daemon as services: keys, restarts and silence."""
import os
import signal
import socket
import ssl
import subprocess
import time

import pytest

from harness.mpi import MPIS
from harness.process import wait_until

JOB = ("--job-id", "42")


@pytest.fixture
def job(sandbox, services, programs):
    """A healthy job of two ranks, which the daemon knows of."""
    mpi = MPIS["mpich"]
    services.start_daemon()
    services.start_agent(*JOB)
    process = sandbox.start(
        mpi.launch(2, programs.build("collectives.c", mpi), 600))
    services.await_row("worlds", "the world", lambda world: world["uses_mpi"])
    return process


def kill(process):
    process.popen.kill()
    process.wait()


def outlast(seconds, services):
    """Lets that much pass, in which no further incident may open."""
    before = len(services.rows("incidents"))
    end = time.monotonic() + seconds
    wait_until(lambda: time.monotonic() > end
               or len(services.rows("incidents")) > before, "time to pass")
    assert len(services.rows("incidents")) == before


def test_one_hang_is_one_incident_across_restarts(services, job):
    rank = job.rank_pid(1)
    os.kill(rank, signal.SIGSTOP)
    opened = services.await_row("incidents", "the incident")
    assert (opened["kind"], opened["culprit_nodes"]) == ("rank_stuck", ["n1"])
    kill(services.daemon)
    kill(services.agent)
    services.start_daemon()
    services.start_agent(*JOB)
    outlast(5, services)
    assert services.rows("incidents") == [opened]

    kill(services.daemon)
    os.kill(rank, signal.SIGCONT)
    services.start_daemon()
    resolved = services.await_row("incidents", "the resolution",
                                  lambda incident: incident["resolved"])
    assert resolved["id"] == opened["id"]
    outlast(3, services)


def test_a_silent_agent_is_a_lost_node_until_it_returns(services, job):
    services.configure(**{"detect.node_lost_after": "3s"})
    services.daemon.popen.send_signal(signal.SIGHUP)
    services.daemon.wait_for_stderr("reloaded")
    services.agent.popen.send_signal(signal.SIGSTOP)
    lost = services.await_row("incidents", "the incident")
    assert (lost["kind"], lost["certainty"]) == ("node_lost", "suspected")
    assert (lost["culprit_ranks"], lost["culprit_nodes"]) == ("", ["n1"])
    services.agent.popen.send_signal(signal.SIGCONT)
    services.await_row("incidents", "the resolution",
                       lambda incident: incident["resolved"])
    assert len(services.rows("incidents")) == 1
    assert job.status is None


@pytest.mark.full
def test_a_job_that_ends_unseen_is_no_lost_node(services, job):
    kill(services.agent)
    job.popen.terminate()
    job.wait()
    services.start_agent(*JOB)
    services.await_row("worlds", "its end", lambda world: world["ended"])
    assert services.rows("incidents") == []


@pytest.mark.full
def test_events_wait_in_the_spool_until_they_are_stored(services, job):
    kill(services.daemon)
    job.popen.terminate()
    wait_until(lambda: list(services.spool.glob("0*")), "a spooled event")
    kill(services.agent)
    services.start_daemon()
    services.start_agent(*JOB)
    wait_until(lambda: not list(services.spool.glob("0*")), "the receipts")
    assert [world["ended"] for world in services.rows("worlds")] == [True]
    assert services.rows("incidents") == []


def test_a_wrong_key_gets_nothing_until_it_is_mended(services):
    services.start_daemon()
    right = services.settings["key_file"]
    services.configure(key_file=str(services.make_key("other.key")))
    services.start_agent(*JOB, connected=False)
    assert "same cluster key" in services.agent.stderr
    services.daemon.wait_for_stderr("refused 127.0.0.1: .*same cluster key")
    assert "n1" not in services.daemon.stderr
    services.configure(key_file=right)
    services.agent.popen.send_signal(signal.SIGHUP)
    services.daemon.wait_for_stderr("n1 connected")


def test_a_client_without_the_key_gets_nothing(services):
    services.start_daemon()
    address = ("127.0.0.1", services.port)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    with socket.create_connection(address) as plain:
        with pytest.raises(ssl.SSLError):
            context.wrap_socket(plain)
    with socket.create_connection(address) as plain:
        plain.sendall(b"\0\0\0\x0a\0\x01\x08\x01\x10\x01\x18\x01\x22\x02n9")
        try:
            assert plain.recv(100)[:1] in (b"", b"\x15")  # a TLS alert
        except ConnectionResetError:
            pass
    assert "n9" not in services.daemon.stderr
    assert services.daemon.status is None


def test_a_server_with_a_certificate_instead_of_the_key_gets_nothing(services):
    pem = services.home / "server.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes",
                    "-subj", "/CN=127.0.0.1", "-keyout", pem, "-out", pem],
                   check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    with socket.create_server(("127.0.0.1", services.port)) as server:
        server.settimeout(60)
        agent = services.launch("jobpulse-agent", "--tree", os.getpid(), *JOB)
        with server.accept()[0] as plain, pytest.raises(ssl.SSLError):
            context.wrap_socket(plain, server_side=True)
    agent.wait_for_stderr("same cluster key")


def test_keys_are_private_and_never_replaced(sandbox, services):
    key = services.home / "cluster.key"
    before = key.read_bytes()
    assert key.stat().st_mode & 0o007 == 0
    again = sandbox.jobpulse("key", "create")
    assert (again.status, key.read_bytes()) == (1, before)
    assert "exists" in again.stderr

    key.chmod(0o644)
    daemon = services.launch("jobpulsed")
    assert daemon.wait() == 1
    assert "chmod 640" in daemon.stderr

    key.chmod(0o600)
    key.write_bytes(b"\xef\xbb\xbf" + before.replace(b"\n", b" \r\n"))
    services.start_daemon()
    services.start_agent(*JOB)


def test_a_bad_reload_keeps_the_old_settings(services):
    services.start_daemon()
    services.start_agent(*JOB)
    services.configure(**{"detect.blocked_afterr": "1s"})
    for process in services.daemon, services.agent:
        process.popen.send_signal(signal.SIGHUP)
        process.wait_for_stderr("keeping the old settings: .*blocked_after")
        process.popen.terminate()
        assert process.wait() == 0


@pytest.mark.parametrize("hard, warns", [(300, True), (1024, False)])
def test_too_low_a_limit_on_files_is_named(sandbox, services, hard, warns):
    """The soft limit is too low in both cases, and the daemon raises it."""
    services.daemon = sandbox.start(
        ["prlimit", f"--nofile=100:{hard}", sandbox.bin / "jobpulsed",
         "--config", services.config])
    services.daemon.wait_for_stderr("listening on")
    services.start_agent()
    assert sandbox.jobpulse("jobs").status == 0
    assert (f"the limit of {hard} open files is too low"
            in services.daemon.stderr) == warns
    assert "limit of 100" not in services.daemon.stderr
