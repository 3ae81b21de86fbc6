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
from harness.report import parse_as, parse_report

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
    def find():
        text = sandbox.jobpulse("jobs", "--json", "-").stdout
        return next((each for each in parse_as("job_list", text)["jobs"]
                     if each["status"]["state"] == state), None)
    return wait_until(find, state)


def dump(sandbox):
    text = sandbox.jobpulse("stacks", "42", "--json", "-").stdout
    world, = parse_as("dump", text)["stacks"]
    return world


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
    assert {(group["ranks"], group["state"])
            for group in dump(sandbox)["groups"]} == {("0", "waiting"),
                                                      ("1", "stopped")}
    assert len(ask(sandbox, "show", "42")["incidents"]) == 1


@needs_root
def test_stacks_of_a_healthy_job_are_its_owners_and_rationed(
        sandbox, services, job):
    shown = sandbox.jobpulse("stacks", "42", "--each-thread", "--json", "all")
    world, = parse_as("dump", (sandbox.directory / "all").read_text())["stacks"]
    assert world["unlisted_nodes"] == []
    assert {(each["rank"], each["tid"]) for each in world["each_thread"]
            if each["frames"]} == {
        (rank, int(tid)) for rank in (0, 1)
        for tid in os.listdir(f"/proc/{job.rank_pid(rank)}/task")}
    assert f"Rank 1 on n1, thread {job.rank_pid(1)}\n  #0 " in shown.stdout
    assert (shown.status, "hung" in shown.stdout) == (0, False)
    assert "main" in shown.stdout and "2 ranks" in shown.stdout

    crowd = [sandbox.start(["jobpulse", "stacks", "42", "--json", "-"])
             for _ in range(6)]
    taken = [json.loads(each.stdout)["taken"]
             for each in crowd if each.wait() == 0]
    assert len(set(taken)) < len(taken)
    assert all("dumps already" in each.stderr for each in crowd if each.status)

    as_other = acting_as(sandbox, OTHER)
    assert ask(sandbox, "jobs", **as_other)["jobs"] == []
    for command in "show", "stacks":
        assert "there is no job '42'" in sandbox.jobpulse(
            command, "42", **as_other).stderr
    assert services.rows("incidents") == []


@pytest.mark.full
def test_a_job_is_suspended_and_then_has_no_ranks(sandbox, job):
    ranks = job.rank_pid(0), job.rank_pid(1)
    for rank in ranks:
        os.kill(rank, signal.SIGSTOP)
    await_state(sandbox, "suspended")
    assert "Rank" in sandbox.jobpulse("stacks", "42", "--full").stdout
    for rank in ranks:
        os.kill(rank, signal.SIGCONT)
    sandbox.write("stop", "")
    wait_until(lambda: all(each["status"]["state"] == "no_ranks" for each
                           in ask(sandbox, "jobs")["jobs"]), "the ranks' end")
    assert ask(sandbox, "show", "42")["incidents"] == []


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
    assert "has ended" in sandbox.jobpulse("stacks", "7").stderr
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
    for command in ("jobs",), ("show", "42"), ("stacks", "42"):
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


@needs_root
def test_a_backup_is_private_and_can_be_restored(sandbox, services):
    store_jobs(services, ("7", sandbox.account.pw_uid, 0, True))
    as_root = acting_as(sandbox, pwd.getpwuid(0))
    copy = sandbox.directory / "copy.db"
    refused = sandbox.jobpulse("backup", copy, **acting_as(sandbox, OTHER))
    assert (refused.status, copy.exists()) == (1, False)
    assert "only root" in refused.stderr

    with contextlib.closing(sqlite3.connect(services.database)) as writer:
        writer.execute("DELETE FROM jobs")  # and never committed
        made = ask(sandbox, "backup", copy, **as_root)
    assert made["bytes"] == copy.stat().st_size
    assert copy.stat().st_mode & 0o777 == 0o600
    assert "exists" in sandbox.jobpulse("backup", copy, **as_root).stderr

    services.daemon.popen.terminate()
    services.daemon.wait()
    assert sandbox.jobpulse("backup", "idle.db", **as_root).status == 0
    files = list(services.home.glob("jobpulse.db*"))
    assert {path.stat().st_uid for path in files} == {sandbox.account.pw_uid}
    assert sorted(os.listdir(sandbox.directory)) == ["copy.db", "idle.db"]

    for path in files:
        path.unlink()
    sandbox.give(copy.rename(services.database))
    services.start_daemon()
    assert [job["id"] for job in services.rows("jobs")] == ["7"]


def test_the_daemon_deletes_old_jobs(sandbox, services):
    store_jobs(services, ("7", 0, 0, True), ("8", 0, 0, True))
    with contextlib.closing(sqlite3.connect(services.database)) as database:
        database.execute("UPDATE jobs SET ended_ms = 1000 * (strftime('%s',"
                         " 'now') - 7200) WHERE id = '7'")
        database.commit()
    services.configure(**{"retention.max_age": "1h"})
    services.daemon.popen.send_signal(signal.SIGHUP)
    wait_until(lambda: [job["id"] for job in services.rows("jobs")] == ["8"],
               "the deletion")


@pytest.mark.parametrize("offset, damage, cause", [
    (0, b"plain text", "not a database"),
    (60, b"\0\0\0\x63", "a newer jobpulse wrote it"),
    (-4096, b"\xff" * 4096, "malformed")], ids=["foreign", "newer", "torn"])
def test_a_bad_database_stops_the_daemon_and_stays(services, offset, damage,
                                                   cause):
    services.start_daemon()
    services.daemon.popen.terminate()
    services.daemon.wait()
    with services.database.open("r+b") as file:
        file.seek(offset, os.SEEK_END if offset < 0 else os.SEEK_SET)
        file.write(damage)
    before = services.database.read_bytes()
    daemon = services.launch("jobpulsed")
    assert daemon.wait() == 1
    assert cause in daemon.stderr and str(services.database) in daemon.stderr
    assert services.database.read_bytes() == before
