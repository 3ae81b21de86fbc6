"""kill -9 of the services. `./dev bench kills` does it at length."""
import contextlib
import os
import random
import signal
import sqlite3
import time

import pytest

from harness import wire
from harness.process import wait_until
from harness.receiver import Receiver
from harness.trouble import Bystander, connect_as_agent, hook

pytestmark = pytest.mark.parametrize("user", ["root"])


def kill(process):
    process.popen.kill()
    assert process.wait() == -signal.SIGKILL


def test_seeded_kills_lose_and_double_nothing(sandbox, services, programs):
    seed = int(os.environ.get("JOBPULSE_SEED", 0))
    chance = random.Random(seed)
    with contextlib.closing(Receiver()) as receiver:
        services.configure(**{"webhooks.ops.url": receiver.url})
        services.start_daemon()
        services.start_agent()
        hook(sandbox, "bystander", "prolog")
        job = Bystander(services, programs).await_watch()
        hang = job.expect_hang()
        services.daemon.wait_for_stderr("web hook ops: Connection refused")
        for victim in chance.sample(["daemon", "agent"] * 3, 6):
            time.sleep(chance.uniform(0, 0.3))
            kill(getattr(services, victim))
            if victim == "daemon":
                services.start_daemon()
            else:
                services.agent = services.launch("jobpulse-agent", "--tree",
                                                 os.getpid())
        receiver.start()
        services.daemon.popen.send_signal(signal.SIGHUP)
        wait_until(lambda: job.show()["incidents"], "the agent's return")
        job.signal(signal.SIGCONT)
        assert [(each["type"], each["data"]["incident"]["id"])
                for each in receiver.accepted(2)] == [
            ("incident.opened", hang["id"]), ("incident.resolved", hang["id"])]
    assert len(services.rows("incidents")) == 1
    with contextlib.closing(sqlite3.connect(services.database)) as database:
        assert list(database.execute("PRAGMA integrity_check")) == [("ok",)]


def test_an_epilog_is_on_disk_once_it_is_answered(sandbox, services):
    """The job's end waits for the last report of its rank, which lingers."""
    services.start_daemon()
    services.start_agent()
    hook(sandbox, "7", "prolog")
    rank = sandbox.start(["sleep", "60"], env={
        "PBS_JOBID": 7, "PMI_RANK": 0, "PMI_SIZE": 1, "PMI_JOBID": "w"})
    wait_until(lambda: '"world"' in sandbox.jobpulse(
        "show", "7", "--json", "-").stdout, "the world")
    assert hook(sandbox, "7", "epilog", "--exit-code", 3) == ""
    kill(services.agent)
    kill(rank)
    services.start_agent()
    services.await_row("jobs", "the end", lambda job: job["exit_code"] == 3)
    assert not list(services.spool.glob("jobs/*"))


@pytest.mark.full
def test_a_job_that_was_only_just_stored_waits_for_its_node(services):
    services.start_daemon()
    with connect_as_agent(services, "n9") as agent:
        agent.sendall(wire.job_start("7"))
        services.await_row("jobs", "the job")
        kill(services.daemon)
    services.start_daemon()
    time.sleep(4)  # a job that is on no node ends after 3 s
    job, = services.rows("jobs")
    assert (job["nodes"], job["ended"]) == (["n9"], None)


@pytest.mark.full
def test_a_late_epilog_still_tells_the_exit_code(sandbox, services):
    services.start_daemon()
    services.start_agent()
    script = sandbox.start(["sleep", "60"], env={"PBS_JOBID": 7})
    services.await_row("jobs", "the job")
    kill(script)
    services.await_row("jobs", "the end", lambda job: job["ended"])
    hook(sandbox, "7", "epilog", "--exit-code", 3)
    services.await_row("jobs", "the code", lambda job: job["exit_code"] == 3)


@pytest.mark.full
def test_a_hook_s_own_process_is_no_job(sandbox, services):
    services.start_daemon()
    services.start_agent()
    for number in range(50):
        sandbox.jobpulse("hook", "prolog", "--user", "nobody",
                         env={"PBS_JOBID": number})
    services.await_row("jobs", "the last job", lambda job: job["id"] == "49")
    assert [job["uid"] for job in services.rows("jobs")] == [65534] * 50
