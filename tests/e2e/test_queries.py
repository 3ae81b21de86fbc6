"""Asking the cluster: jobs, show, history, stacks and backup."""
import contextlib
import grp
import json
import os
import pwd
import signal
import sqlite3

import pytest

from harness.mpi import MPIS
from harness.process import wait_until
from harness.report import parse_report

JOB = ("--job-id", "42")
OTHER = pwd.getpwnam("daemon")

needs_root = pytest.mark.skipif(
    os.getuid() != 0 and os.environ.get("CI") != "true",
    reason="acts as several users, which needs pytest to be root")


@pytest.fixture
def job(sandbox, services, programs):
    """A healthy job of two ranks, which the daemon knows of."""
    mpi = MPIS["mpich"]
    services.start_daemon()
    services.start_agent(*JOB)
    process = sandbox.start(
        mpi.launch(2, programs.build("collectives.c", mpi), 600))
    process.wait_for_stdout("running")
    wait_until(lambda: [world for each in ask(sandbox, "history")["reports"]
                        for world in each["worlds"]
                        if world["seen_ranks"] == "0-1"], "the world")
    return process


def ask(sandbox, *arguments, **options):
    asked = sandbox.jobpulse(*arguments, "--json", "-", **options)
    assert asked.status == 0
    return json.loads(asked.stdout)


def await_state(sandbox, state):
    return wait_until(
        lambda: next((each for each in ask(sandbox, "jobs")["jobs"]
                      if each["status"]["state"] == state), None), state)


def store_jobs(services, *jobs):
    """Ended jobs from (id, uid, attempt, vouched), each later than the last,
    as an earlier daemon would have left them."""
    services.start_daemon()
    with contextlib.closing(sqlite3.connect(services.database)) as database:
        for second, (name, uid, attempt, vouched) in enumerate(jobs):
            time = f"2100-01-01T00:00:{second:02}.000Z"
            body = dict(cluster="main", id=name, uid=uid, attempt=attempt,
                        user=None, nodes=["n1"], started=time, ended=time,
                        vouched=vouched)
            time_ms = 4102444800000 + 1000 * second
            database.execute(
                "INSERT INTO jobs (cluster, id, uid, attempt, started_ms,"
                " ended_ms, body) VALUES ('main', ?, ?, ?, ?, ?, ?)",
                (name, uid, attempt, time_ms, time_ms,
                 json.dumps(body, separators=(",", ":"))))
        database.commit()
    services.start_agent(*JOB)


def acting_as(sandbox, account):
    sandbox.tmp.parent.chmod(0o755)
    return dict(user=account.pw_uid, group=account.pw_gid, extra_groups=[])


def test_a_job_is_listed_and_shown_as_it_advances_and_hangs(sandbox, job):
    entry = await_state(sandbox, "advancing")
    assert (entry["job"]["id"], entry["status"]["ranks"]) == ("42", 2)
    row = sandbox.jobpulse("jobs").stdout.splitlines()[1].split()
    assert (row[0], row[2], row[-2:]) == ("42", "2", ["advancing", "n1"])
    assert "No incident in 2" in sandbox.jobpulse("show", "42").stdout

    os.kill(job.rank_pid(1), signal.SIGSTOP)
    assert await_state(sandbox, "hung")["status"]["kind"] == "rank_stuck"
    assert "rank stuck" in sandbox.jobpulse("jobs").stdout
    assert "job 42 is hung" in sandbox.jobpulse("show", "last").stdout
    report = parse_report(sandbox.jobpulse("show", "42", "--json", "-").stdout)
    assert [each["culprit_ranks"] for each in report["incidents"]] == ["1"]
    wait_until(lambda: "rank_stuck" in sandbox.jobpulse("history").stdout,
               "the incident in the history")


@needs_root
def test_users_see_their_own_jobs_and_admins_all(sandbox, services):
    own, other = sandbox.account.pw_uid, OTHER.pw_uid
    store_jobs(services, ("7", own, 0, True), ("7", own, 1, False),
               ("7", other, 5, False), ("8", own, 0, True))
    as_other = acting_as(sandbox, OTHER)
    as_root = acting_as(sandbox, pwd.getpwuid(0))

    def shown(*arguments, **options):
        job = ask(sandbox, "show", *arguments, **options)["job"]
        return job["uid"], job["attempt"]

    def listed(*arguments, **options):
        return [each["job"]["id"] for each in
                ask(sandbox, "history", *arguments, **options)["reports"]]

    assert shown("7") == shown("7", **as_root) == (own, 1)
    assert shown("7", "--attempt", "0") == (own, 0)
    assert shown("7", **as_other) == (other, 5)
    assert shown("7", "--user", OTHER.pw_name, **as_root) == (other, 5)
    assert listed(**as_root) == ["8", "7", "7", "7"]
    assert listed("--limit", "2") == ["8", "7"]
    assert listed(**as_other) == ["7"]
    assert listed("--user", own, **as_other) == []
    for more in (), ("--user", own):
        hidden = sandbox.jobpulse("show", "8", *more, **as_other)
        absent = sandbox.jobpulse("show", "9", *more, **as_other)
        assert (hidden.status, hidden.stdout) == (1, "")
        assert hidden.stderr == absent.stderr.replace("'9'", "'8'")

    group = grp.getgrgid(OTHER.pw_gid).gr_name
    for reloads, (admins, sees) in enumerate([
            (f"no-such-user, {OTHER.pw_name}", 4), ("4242", 1),
            (f"@{group}", 4), ("", 1), (str(other), 4)], 1):
        services.configure(**{"daemon.admins": admins})
        services.daemon.popen.send_signal(signal.SIGHUP)
        wait_until(lambda: services.daemon.stderr.count("reloaded") == reloads,
                   "the reload")
        assert len(listed(**as_other)) == sees
    assert "ignoring 'no-such-user'" in services.daemon.stderr


def test_a_missing_agent_or_daemon_is_named(sandbox, services):
    for command in ("jobs",), ("show", "42"):
        asked = sandbox.jobpulse(*command)
        assert asked.status == 1
        assert "no jobpulse-agent runs on this node" in asked.stderr
    assert sandbox.jobpulse("history").stderr == ""

    assert sandbox.jobpulse("run", "--", "true").status == 0
    services.start_agent(*JOB, connected=False)
    for command in ("jobs",), ("show", "x42"):
        asked = sandbox.jobpulse(*command)
        assert asked.status == 1
        assert "no connection to" in asked.stderr
    for command in ("history",), ("show", "last"):
        asked = sandbox.jobpulse(*command)
        assert (asked.status, "true" in asked.stdout) == (0, True)
        assert "no connection to" in asked.stderr
