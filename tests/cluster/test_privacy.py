"""One user learns nothing of another's job, and cannot change it."""
import json

from testbed.launchers import LAUNCHERS
from testbed.outcomes import (await_incident, await_world, expect_alerts,
                              outlast)

LAUNCHER = LAUNCHERS["srun-pmix"]


def test_another_user_gets_nothing_and_changes_nothing(cluster, programs):
    cluster.start()
    job = cluster.sbatch(
        LAUNCHER.line(programs.build("collectives.c", LAUNCHER.mpi), 600),
        nodes=2, tasks_per_node=1)
    await_world(cluster, 2)
    before = cluster.report(job)

    # Outside Slurm, on one of the job's nodes, under its id and its owner's.
    forged = {"SLURM_JOB_ID": job.id, "SLURM_JOB_UID": before["job"]["uid"],
              "SLURM_JOB_USER": "user1", "SLURM_JOB_EXIT_CODE2": "3:0"}
    stranger = dict(user="user2", env=forged,
                    cwd=cluster.make_directory("user2"))
    mpi = LAUNCHERS["mpiexec"].mpi
    cluster.hosts.start("n1", "mpiexec.mpich", "-launcher", "fork", "-hosts",
                        "localhost", "-n", 2,
                        programs.build("short_loop.c", mpi), **stranger)
    for hook in "prolog", "epilog":
        assert cluster.jobpulse("hook", hook, host="n1", **stranger).status == 0
    for host in "head", "n2":
        for verb in "show", "stacks":
            asked = cluster.jobpulse(verb, job.id, host=host, user="user2")
            assert "user1" not in asked.stdout + asked.stderr
            assert "collectives" not in asked.stdout + asked.stderr
    listed = cluster.jobpulse("jobs", "--json", "-", **stranger)
    assert listed.status == 0
    assert "user1" not in listed.stdout

    await_incident(cluster)
    assert expect_alerts(cluster, "opened")["job"]["user"] == "user2"
    outlast(cluster, 1)
    after = cluster.report(job)
    assert after["incidents"] == []
    assert (after["job"], after["worlds"]) == (before["job"], before["worlds"])
    assert list(job.directory.glob("jobpulse-*")) == []
    assert job.field("JobState") == "RUNNING"

    for user in "user1", "root":
        listed = cluster.jobpulse("jobs", "--json", "-", user=user)
        assert "user1" in json.dumps(json.loads(listed.stdout))
    stacks = cluster.jobpulse("stacks", job.id, host="n3", user="user1")
    assert "MPI_Allreduce" in stacks.stdout
