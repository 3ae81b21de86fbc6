"""Peers that are silent, deaf or never stop. test_web.py has more of HTTP's."""
import contextlib
import io
import itertools
import os
import resource
import signal
import socket
import threading

import pytest

from harness import wire
from harness.process import wait_until
from harness.trouble import (MIB, connect_as_agent, expect_answers,
                             expect_said_once, expect_service, peak_bytes)

pytestmark = pytest.mark.full


@pytest.fixture
def peers(services):
    """Starts the services, and closes the sockets that are given to it."""
    services.start_daemon()
    services.start_agent()
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


def dial(port):
    return socket.create_connection(("127.0.0.1", port), timeout=60)


def call(services):
    """Connects to the agent's socket, as the sandbox's user."""
    caller = socket.socket(socket.AF_UNIX)
    own = os.geteuid()
    os.seteuid(services.sandbox.account.pw_uid)
    try:
        caller.connect(services.settings["agent.socket"])
    finally:
        os.seteuid(own)
    caller.settimeout(60)
    return caller


def await_hang_up(peer):
    with contextlib.suppress(ConnectionResetError):
        while peer.recv(1 << 16):
            pass


def pour(peer, frames):
    """Sends them in the background, until the peer is gone."""
    def send():
        with contextlib.suppress(OSError):
            while batch := b"".join(itertools.islice(frames, 100)):
                peer.sendall(batch)
    threading.Thread(target=send, daemon=True).start()


def test_silent_peers_hold_up_nothing_and_are_dropped(services, programs,
                                                      peers):
    silent = [peers(connect()) for connect in [
        lambda: dial(services.port), lambda: dial(services.web_port),
        lambda: call(services)] for _ in range(100)]
    halting = [peers(dial(services.port)), peers(dial(services.web_port)),
               peers(call(services)), peers(connect_as_agent(services, "mute"))]
    for peer, start in zip(halting, [
            b"\x16\x03\x01\x02\x00\x01", b"GET / HT",
            wire.hello(wire.CLIENT) + wire.query("jobs")[:-1],
            wire.report("1", "w")[:-1]]):
        peer.sendall(start)
    expect_service(services, programs)
    for peer in silent + halting:
        await_hang_up(peer)
    expect_said_once(services.daemon, "refused 127.0.0.1: the peer fell silent")
    expect_said_once(services.daemon, "mute left: .* middle of a message")
    expect_said_once(services.agent, r"too many callers on .*: uid \d+ has 32")
    expect_said_once(services.agent, "a caller .*: it has fallen silent")
    assert peak_bytes(services.daemon.pid) < 64 * MIB
    assert peak_bytes(services.agent.pid) < 32 * MIB


def test_a_slow_agent_holds_up_nothing_and_is_heard(services, programs, peers):
    agent = peers(connect_as_agent(services, "slow"))
    frame = io.BytesIO(wire.job_start("7" * 40))
    served = threading.Event()

    def drip():
        while not served.wait(1):
            agent.sendall(frame.read(1))
        agent.sendall(frame.read())
    agent.sendall(frame.read(1))
    threading.Thread(target=drip, daemon=True).start()
    expect_service(services, programs)
    served.set()
    services.await_row("jobs", "its job", lambda job: job["nodes"] == ["slow"])
    assert "slow left" not in services.daemon.stderr
    assert peak_bytes(services.daemon.pid) < 64 * MIB


def test_connections_without_the_key_are_bounded(services, peers):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    strangers = [peers(dial(services.port)) for _ in range(3000)]
    await_hang_up(strangers[0])
    expect_said_once(services.daemon, "oldest of 2048 connections")
    peers(connect_as_agent(services, "late"))
    expect_answers(services)
    assert len(os.listdir(f"/proc/{services.daemon.pid}/fd")) < 2100
    assert peak_bytes(services.daemon.pid) < 256 * MIB


def test_peers_that_never_read(services, programs, peers):
    agent = peers(connect_as_agent(services, "deaf"))
    agent.sendall(b"".join(wire.job_start(str(n)) for n in range(500))
                  + wire.query("jobs") * 300)
    for _ in range(8):
        pour(peers(call(services)), itertools.chain(
            [wire.hello(wire.CLIENT)],
            itertools.repeat(wire.query("health.agent"))))
    expect_service(services, programs)
    expect_said_once(services.daemon, "deaf: .*the peer does not read")
    expect_said_once(services.agent, "a caller .*does not read its answers")
    assert peak_bytes(services.daemon.pid) < 64 * MIB
    assert peak_bytes(services.agent.pid) < 32 * MIB


def test_a_daemon_that_never_greets(services):
    with socket.create_server(("127.0.0.1", services.port)):
        services.start_agent(connected=False)
        expect_said_once(services.agent, "jobpulsed at .*: .* fell silent")
        assert "fell silent" in services.sandbox.jobpulse("jobs").stderr
    services.start_daemon()
    services.agent.wait_for_stderr("connected to")


def test_a_daemon_that_falls_silent(sandbox, services, peers):
    services.daemon.popen.send_signal(signal.SIGSTOP)
    sandbox.start(["sleep", "600"], env={"PBS_JOBID": 7})
    asked = sandbox.jobpulse("jobs")
    assert asked.status == 1 and "jobpulsed gave no answer" in asked.stderr
    expect_said_once(services.agent, "has not acknowledged an event", 90)
    services.daemon.popen.send_signal(signal.SIGCONT)
    wait_until(lambda: not list(services.spool.glob("0*")), "the receipt")
    assert [job["id"] for job in services.rows("jobs")] == ["7"]
    assert peak_bytes(services.agent.pid) < 32 * MIB


FLOODS = {
    "reports": (lambda n: wire.report("1", "w", n), "sends more than 5000"),
    "jobs": (lambda n: wire.job_start(str(n)), "has brought 4096"),
    "worlds": (lambda n: wire.report(str(n // 500), str(n)),
               "has brought 4096"),
}


@pytest.mark.parametrize("kind", FLOODS)
def test_a_flood_from_one_agent(services, programs, peers, kind):
    make_frame, complaint = FLOODS[kind]
    pour(peers(connect_as_agent(services, "loud")),
         map(make_frame, itertools.count(1)))
    services.daemon.wait_for_stderr(f"loud {complaint}")
    expect_service(services, programs)
    services.await_row("incidents", "the hang in the database",
                       lambda incident: incident["kind"] == "rank_stuck")
    expect_said_once(services.daemon, f"loud {complaint}")
    assert len(services.rows("jobs")) <= 4097
    assert peak_bytes(services.daemon.pid) < 256 * MIB


def test_a_flood_from_one_caller(services, programs, peers):
    """Its frames are of an unknown type, so it has no answers to read."""
    pour(peers(call(services)), itertools.chain(
        [wire.hello(wire.CLIENT)], itertools.repeat(wire.frame(65535, {}))))
    expect_said_once(services.agent, "a caller .* sends more than 5000")
    expect_service(services, programs)
    assert peak_bytes(services.agent.pid) < 32 * MIB


def test_all_worlds_of_a_job_fail_at_once(services):
    services.configure(**{"detect.node_lost_after": "3s"})
    services.start_daemon()
    with connect_as_agent(services, "lost") as agent:
        agent.sendall(b"".join(wire.report("1", str(n)) for n in range(500)))
        wait_until(lambda: len(services.rows("incidents")) == 500, "incidents")
    assert len(services.rows("worlds")) == 500
    assert peak_bytes(services.daemon.pid) < 128 * MIB
