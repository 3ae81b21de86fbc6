"""Full disks, and damaged or newer databases. test_queries.py has each way in
which one is refused at the start."""
import contextlib
import itertools
import json
import os
import signal
import sqlite3

import pytest

from harness import wire
from harness.process import wait_until
from harness.receiver import Receiver
from harness.trouble import (MIB, MPI, Bystander, connect_as_agent,
                             expect_answers, expect_said_once, hook,
                             peak_bytes)

pytestmark = pytest.mark.parametrize("user", ["root"])


def clear(disk):
    (disk.path / "ballast").unlink()


def start_on_full(disk, services):
    """ext4 may find a few more blocks later, and jobs use those up."""
    jobs = itertools.count()

    def is_stuck():
        hook(services.sandbox, f"filler{next(jobs)}", "prolog")
        return "is full; trying on" in services.daemon.stderr

    services.database = disk.path / "jobpulse.db"
    services.configure(**{"daemon.database": str(services.database)})
    services.start_daemon()
    services.start_agent()
    disk.fill()
    wait_until(is_stuck, "a write to fail")


@pytest.mark.full
def test_a_full_disk_under_the_database(sandbox, services, programs, disk):
    with contextlib.closing(Receiver().start()) as receiver:
        services.configure(**{"webhooks.ops.url": receiver.url})
        start_on_full(disk, services)
        hang = Bystander(services, programs).await_watch().expect_hang()
        expect_answers(services)
        assert "is full" in " ".join(sandbox.jobpulse("doctor").stdout.split())
        expect_said_once(services.daemon,
                         f"storing a job in {services.database}: .* is full")
        assert services.rows("incidents") == []
        clear(disk)
        assert receiver.accepted(1)[0]["data"]["incident"]["id"] == hang["id"]
        expect_said_once(services.daemon, "can be written again")
        assert len(services.rows("incidents")) == 1


@pytest.mark.full
def test_writes_that_wait_for_a_full_disk_are_bounded(services, disk):
    start_on_full(disk, services)
    for node in "abcd":
        with connect_as_agent(services, node) as agent:
            agent.sendall(b"".join(wire.job_start(f"{node}{number}")
                                   for number in range(3000)))
    expect_said_once(services.daemon, "8192 writes wait")
    expect_answers(services)
    assert peak_bytes(services.daemon.pid) < 256 * MIB
    clear(disk)
    services.await_row("jobs", "the last job", lambda job: job["id"] == "d2999")


@pytest.mark.full
def test_no_database_can_be_made_on_a_full_disk(services, disk):
    services.configure(**{"daemon.database": str(disk.path / "jobpulse.db")})
    disk.fill()
    daemon = services.launch("jobpulsed")
    assert daemon.wait() == 1
    expect_said_once(daemon, "jobpulse.db: .*(is full|No space)")
    clear(disk)
    services.start_daemon()


def test_a_full_disk_under_the_spool(sandbox, services, disk):
    spool = disk.path / "spool"
    services.configure(**{"agent.spool": str(spool)})
    services.start_agent(connected=False)
    disk.fill()
    for job in "123":
        assert hook(sandbox, job, "prolog") == ""
    expect_said_once(services.agent, f"the spool {spool}: No space left")
    expect_said_once(services.agent, "keeping job .*: No space left")
    clear(disk)
    expect_said_once(services.agent, "no event waits in memory alone")
    services.agent.popen.kill()
    services.agent.wait()
    services.start_daemon()
    services.start_agent()
    wait_until(lambda: [job["id"] for job in services.rows("jobs")]
               == list("123"), "the jobs")


@pytest.mark.full
def test_jobs_are_watched_without_room_in_the_spool(services, programs, disk):
    services.configure(**{"agent.spool": str(disk.path / "spool")})
    services.start_daemon()
    services.start_agent()
    disk.fill()
    Bystander(services, programs).await_watch().expect_hang()
    expect_answers(services)
    expect_said_once(services.agent, "No space left")
    assert peak_bytes(services.agent.pid) < 32 * MIB


@pytest.mark.full
def test_a_full_disk_under_run(sandbox, programs, disk):
    sandbox.env["XDG_STATE_HOME"] = disk.path
    disk.fill()
    job = sandbox.watch(
        MPI.launch(2, programs.build("canary.c", MPI)),
        {"detect.blocked_after": "2s"})
    job.wait_for_stdout("running")
    os.kill(job.rank_pid(1), signal.SIGSTOP)
    job.wait_for_stderr("is hung")
    job.wait_for_stderr("missing from the history: .*No space left")
    clear(disk)
    os.kill(job.rank_pid(1), signal.SIGCONT)
    sandbox.write("stop", "")
    assert job.wait() == 0
    assert job.incident["certainty"] == "confirmed"
    assert len(job.report["notices"]) == 1
    kept = sandbox.jobpulse("show", "last", "--json", "-")
    assert json.loads(kept.stdout)["incidents"][0]["id"] == job.incident["id"]


@pytest.mark.full
def test_a_database_is_damaged_under_the_daemon(sandbox, services, programs):
    services.start_daemon()
    services.start_agent()
    with contextlib.closing(sqlite3.connect(services.database)) as database:
        (page,), = database.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = 'worlds'")
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        with services.database.open("r+b") as file:
            file.seek((page - 1) * 4096)
            file.write(b"\xff" * 4096)
    with connect_as_agent(services, "busy") as agent:
        agent.sendall(b"".join(wire.report(str(n), "w") for n in range(1000)))
    Bystander(services, programs).await_watch().expect_hang()
    assert sandbox.jobpulse("jobs").status == 0
    expect_said_once(services.daemon, f"{services.database}: .* malformed")
    assert peak_bytes(services.daemon.pid) < 128 * MIB


@pytest.mark.full
def test_nodes_outlast_a_newer_database(sandbox, services):
    services.start_daemon()
    services.daemon.popen.terminate()
    services.daemon.wait()
    with contextlib.closing(sqlite3.connect(services.database)) as database:
        database.execute("PRAGMA user_version = 99")
    daemon = services.launch("jobpulsed")
    assert daemon.wait() == 1
    expect_said_once(daemon, f"{services.database}.*a newer jobpulse wrote it")
    services.start_agent(connected=False)
    assert hook(sandbox, "7", "prolog") == ""
    assert "no connection to" in sandbox.jobpulse("jobs").stderr
    assert sandbox.jobpulse("run", "--", "true").status == 0
    services.database.unlink()
    services.start_daemon()
    services.await_row("jobs", "the job", lambda job: job["id"] == "7")
    assert peak_bytes(services.agent.pid) < 32 * MIB
