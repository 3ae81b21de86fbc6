"""Services that run out of descriptors, and users who start too much."""
import contextlib
import resource
import socket

import pytest

from harness.process import wait_until
from harness.trouble import (MIB, MPI, Bystander, expect_answers, expect_rest,
                             expect_said_once, peak_bytes)

pytestmark = pytest.mark.full

EMFILE = "Too many open files"
RANK = {"PMI_RANK": "00000", "PMI_SIZE": 10000, "PMI_JOBID": "w00000"}


@contextlib.contextmanager
def no_descriptors(process):
    """It keeps those that it has, and gets no new one."""
    before = resource.prlimit(process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(process.pid, resource.RLIMIT_NOFILE, (3, before[1]))
    yield
    resource.prlimit(process.pid, resource.RLIMIT_NOFILE, before)


@pytest.mark.parametrize("user", ["root"])
def test_the_daemon_runs_out_of_descriptors(services, programs):
    services.start_daemon()
    services.start_agent()
    with (no_descriptors(services.daemon),
          socket.create_connection(("127.0.0.1", services.port)),
          socket.create_connection(("127.0.0.1", services.web_port))):
        expect_rest(services.daemon.pid)
        Bystander(services, programs).await_watch().expect_hang()
        services.await_row("incidents", "the hang in the database")
        assert services.sandbox.jobpulse("history").status == 0
        expect_said_once(services.daemon, f"accept connections: {EMFILE}")
        expect_said_once(services.daemon, f"HTTP connections: {EMFILE}")
    expect_answers(services)
    assert peak_bytes(services.daemon.pid) < 64 * MIB


@pytest.mark.parametrize("user", ["root"])
def test_the_agent_runs_out_of_descriptors(services, programs):
    """It raises no alarm for what it cannot see, and catches up afterwards."""
    services.configure(**{"detect.quiet_after": "2s"})
    services.start_daemon()
    services.start_agent()
    early = Bystander(services, programs, "early").await_watch()
    with no_descriptors(services.agent), socket.socket(
            socket.AF_UNIX) as caller:
        late = Bystander(services, programs, "late")
        expect_said_once(services.agent, f"looking for jobs.*: {EMFILE}")
        caller.connect(services.settings["agent.socket"])
        expect_rest(services.agent.pid, 5)
        expect_said_once(services.agent, f"accept connections: {EMFILE}")
    late.await_watch()
    assert services.rows("incidents") == []
    early.expect_hang()
    late.expect_hang()
    expect_answers(services)
    assert peak_bytes(services.agent.pid) < 32 * MIB


@pytest.mark.parametrize("user", ["root"])
@pytest.mark.parametrize("arguments, env, complaint", [
    pytest.param(["processes", 10000], {"PBS_JOBID": 7},
                 "uid 65534 has many new processes", id="processes"),
    pytest.param(["processes", 10000, "PMI_RANK"], RANK,
                 r"uid 65534 has more than \d+ ranks", id="ranks"),
    pytest.param(["processes", 10000, "PMI_JOBID"], RANK,
                 "uid 65534 has 128 of the", id="worlds"),
    pytest.param(["threads", 10000], RANK | {"PMI_SIZE": 1},
                 "has more than 1024 threads", id="threads")])
def test_a_user_starts_ten_thousand(sandbox, services, programs, arguments, env,
                                    complaint):
    init = sandbox.start(["unshare", "--pid", "--fork", "--mount-proc",
                          "--kill-child", "sleep", "600"]).pid_of("sleep")
    inside = ["nsenter", "--target", init, "--pid", "--mount"]
    throng = (programs.build("throng.c", MPI, ["-Wl,--no-as-needed"])
              if "threads" in arguments else programs.build("throng.c"))
    services.start_daemon()
    node = sandbox.start([*inside, sandbox.bin / "jobpulse-agent", "--config",
                          services.config])
    node.wait_for_stderr("connected to")
    sandbox.start([*inside, "--setuid", 65534, "--setgid", 65534, throng,
                   *arguments], env=env).wait_for_stdout("gathered")
    wait_until(lambda: services.rows("jobs"), "the user's job")
    expect_said_once(node, complaint)
    Bystander(services, programs, prefix=inside).await_watch().expect_hang()
    expect_answers(services)
    assert node.stderr.count("\n") < 20
    assert peak_bytes(node.pid_of("jobpulse-agent")) < 128 * MIB
    assert peak_bytes(services.daemon.pid) < 64 * MIB
