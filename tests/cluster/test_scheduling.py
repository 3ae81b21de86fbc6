"""What Slurm does to healthy jobs raises no alarm."""
import pytest

from testbed.launchers import LAUNCHERS, launchers
from testbed.outcomes import (await_incident, await_world, expect_no_alarm,
                              outlast)


def loop(programs, launcher):
    """Runs until a file named stop appears."""
    return launcher.line(programs.build("collectives.c", launcher.mpi), 600)


@launchers("mpirun")
def test_suspend_and_resume(cluster, programs, launcher):
    cluster.start()
    job = cluster.sbatch(loop(programs, launcher), tasks_per_node=1)
    job.wait_for_output("running")
    await_world(cluster, 3)
    job.control("suspend")
    outlast(cluster, 5)  # Slurm asks first, and freezes two seconds later
    job.control("resume")
    outlast(cluster, 2)
    job.cancel()
    expect_no_alarm(cluster)


@launchers()
def test_requeue_and_cancel(cluster, programs, launcher):
    cluster.start()
    job = cluster.sbatch(loop(programs, launcher), tasks_per_node=1)
    job.wait_for_output("running")
    await_world(cluster, 3)
    job.control("requeue")
    job.release()
    job.wait_for_output("running", times=2)
    await_world(cluster, 3, count=2)
    job.cancel()
    assert [(each["id"], each["attempt"])
            for each in expect_no_alarm(cluster)] == [(job.id, 0), (job.id, 1)]


@pytest.mark.full
def test_tasks_that_finish_early(cluster):
    cluster.start({"detect.quiet_after": "3s"})
    job = cluster.sbatch("srun sh -c 'sleep $((SLURM_PROCID == 2 ? 6 : 1))'")
    job.wait_for_state("COMPLETED")
    assert [each["id"] for each in expect_no_alarm(cluster)] == [job.id]


@pytest.mark.full
@pytest.mark.parametrize("name", ["srun-pmix", "mpirun"])
def test_a_job_that_ends_well(cluster, programs, name):
    """Not with MPICH, which over TCP often does hang in MPI_Finalize."""
    launcher = LAUNCHERS[name]
    cluster.start()
    job = cluster.sbatch(loop(programs, launcher))
    await_world(cluster, 6)
    (job.directory / "stop").touch()
    job.wait_for_state("COMPLETED")
    expect_no_alarm(cluster)


@pytest.mark.full
def test_a_time_limit(cluster, programs):
    cluster.start()
    job = cluster.sbatch(loop(programs, LAUNCHERS["srun-pmix"]), "--time=1",
                         tasks_per_node=1)
    await_world(cluster, 3)
    job.wait_for_state("TIMEOUT", timeout=180)
    expect_no_alarm(cluster)


@pytest.mark.full
def test_tasks_of_an_array_are_judged_apart(cluster, programs):
    launcher = LAUNCHERS["srun-pmix"]
    hang = launcher.line(programs.build("send_first.cpp", launcher.mpi))
    cluster.start()
    job = cluster.sbatch(f"""
        ((SLURM_ARRAY_TASK_ID == 1)) || exec {loop(programs, launcher)}
        echo "hanging as $SLURM_JOB_ID"
        {hang}""", "--array=1-2", nodes=2, tasks_per_node=1)
    incident = await_incident(cluster)
    await_world(cluster, 2, count=2)
    assert (incident["kind"], incident["size"]) == ("deadlock", 2)
    [(hung,)] = cluster.query(
        "SELECT jobs.id FROM incidents JOIN jobs ON job = serial")
    assert f"hanging as {hung}\n" in job.output
    assert len(cluster.rows("jobs")) == 2
