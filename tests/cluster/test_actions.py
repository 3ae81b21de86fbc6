"""Actions and the owner's report file, on real Slurm."""
import json
import stat
import time

import pytest

from harness.process import wait_until
from testbed.hosts import UIDS
from testbed.launchers import LAUNCHERS

SRUN = LAUNCHERS["srun-pmix"]
SMALL = {"nodes": 2, "tasks_per_node": 1}


@pytest.fixture
def hang(programs):
    return SRUN.line(programs.build("crossed_communicators.c", SRUN.mpi))


def audit(cluster, user="root"):
    listing = cluster.jobpulse("audit", "--json", "-", user=user)
    assert listing.status == 0
    return json.loads(listing.stdout)["actions"]


def await_outcome(cluster, job, outcome, attempt=0):
    return cluster.await_row(
        "audit", f"an action that is {outcome}",
        lambda entry: (entry["job"], entry["attempt"], entry["outcome"])
        == (job.id, attempt, outcome))


def await_report(path, text):
    wait_until(lambda: path.exists() and not path.is_symlink()
               and text in path.read_text(), f"{text!r} in {path.name}")
    return path.stat()


@pytest.mark.full
def test_a_requeue_requeues_until_the_limit(cluster, hang):
    # Without an accounting database, Slurm has no operator but root.
    cluster.start({"action.command": ["/usr/bin/scontrol", "requeue", "{job}"],
                   "action.grace": "1s", "action.max_per_job": 1},
                  daemon_user="root")
    directory = cluster.make_directory("user1")
    (directory / "results").write_text("precious")
    job = cluster.sbatch("ln -s results jobpulse-$SLURM_JOB_ID.txt\n"
                         "chmod 640 slurm-$SLURM_JOB_ID.out\n" + hang,
                         "--requeue", directory=directory, **SMALL)
    await_outcome(cluster, job, "succeeded")
    first = directory / f"jobpulse-{job.id}.txt"
    status = await_report(first, "and succeeded")
    assert (status.st_uid, stat.S_IMODE(status.st_mode)) == (UIDS["user1"],
                                                             0o640)
    assert (directory / "results").read_text() == "precious"

    job.release()
    spared = await_outcome(cluster, job, "skipped", attempt=1)
    assert "action.max_per_job" in spared["reason"]
    assert (job.field("Restarts"), job.field("JobState")) == ("1", "RUNNING")
    await_report(directory / f"jobpulse-{job.id}.attempt-1.txt", "No action")
    await_report(first, "was hung")
    assert "max_per_job" in cluster.jobpulse("show", job.id,
                                             user="user1").stdout

    assert audit(cluster)[1]["command"] == ["/usr/bin/scontrol", "requeue",
                                            job.id]
    assert audit(cluster, "user1") == cluster.rows("audit")[::-1]
    assert audit(cluster, "user2") == []
    assert "succeeded" in cluster.jobpulse("audit", job.id).stdout


@pytest.mark.full
def test_a_killed_daemon_never_acts_twice(cluster, hang):
    log = cluster.make_directory("jobpulse") / "log"
    cluster.start({"action.grace": "1s", "action.command": [
        "/bin/sh", "-c", 'echo "$1" >> "$0"; sleep 3', str(log),
        "{job}, {user}"]})
    job = cluster.sbatch(hang, **SMALL)
    wait_until(log.exists, "the action")
    cluster.kill(cluster.daemon)
    cluster.start_daemon()
    cluster.daemon.wait_for_stderr("action unknown")
    assert log.read_text() == f"{job.id}, user1\n"
    assert [entry["outcome"] for entry in audit(cluster)] == ["unknown"]


@pytest.mark.full
def test_a_suspended_job_waits_and_a_dry_run_runs_nothing(cluster, hang):
    cluster.start({"action.command": ["/usr/bin/scancel", "{job}"],
                   "action.grace": "4s", "action.dry_run": True,
                   "report.file": False}, daemon_user="root")
    job = cluster.sbatch(hang, **SMALL)
    cluster.await_row("incidents", "the hang")
    job.control("suspend")
    assert "suspended" in await_outcome(cluster, job, "skipped")["reason"]
    resumed = time.monotonic()
    job.control("resume")
    await_outcome(cluster, job, "dry_run")
    assert time.monotonic() - resumed >= 4
    assert job.field("JobState") == "RUNNING"
    assert not list(job.directory.glob("*jobpulse*"))


@pytest.mark.full
def test_a_job_with_a_healthy_step_is_left_alone(cluster, hang, programs):
    cluster.start({"action.command": ["/usr/bin/scancel", "{job}"],
                   "action.grace": "1s"}, daemon_user="root")
    healthy = SRUN.line(programs.build("collectives.c", SRUN.mpi), 600)
    job = cluster.sbatch(f"export SLURM_OVERLAP=1\n{healthy} &\n{hang} &\nwait",
                         **SMALL)
    assert "another" in await_outcome(cluster, job, "skipped")["reason"]
    assert job.field("JobState") == "RUNNING"
    (job.directory / "stop").touch()
    job.wait_for_state("CANCELLED")
    assert "finished" in job.output


@pytest.mark.full
def test_a_refusal_by_slurm_is_audited(cluster, hang):
    cluster.start({"action.command": ["/usr/bin/scontrol", "requeue", "{job}"],
                   "action.grace": "0s"})
    job = cluster.sbatch(hang, **SMALL)
    assert await_outcome(cluster, job, "failed")["exit_code"] == 1
    assert "denied" in audit(cluster)[0]["output"][0]
    assert job.field("JobState") == "RUNNING"


@pytest.mark.full
def test_a_crash_gets_a_file_and_a_healthy_job_none(cluster, programs):
    cluster.start()
    line = SRUN.line(programs.build("collectives.c", SRUN.mpi), 600)
    healthy = cluster.sbatch(f"touch stop\n{line}", **SMALL)
    healthy.wait_for_state("COMPLETED")
    crash = SRUN.line(programs.build("density.f90", SRUN.mpi,
                                     ["-ffpe-trap=zero"]))
    job = cluster.sbatch(crash, **SMALL)
    await_report(job.directory / f"jobpulse-{job.id}.txt", "crash")
    assert not list(healthy.directory.glob("*jobpulse*"))
