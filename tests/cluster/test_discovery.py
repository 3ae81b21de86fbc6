"""How agents find jobs on real Slurm, with no hooks to help."""
import pytest

from harness.process import wait_until
from testbed.launchers import LAUNCHERS

pytestmark = pytest.mark.full


def await_worlds(cluster, count, ranks):
    def complete():
        return sum(row["seen_ranks"] == ranks for row in cluster.rows("worlds"))
    wait_until(lambda: complete() == count, "all ranks", 15)
    assert len(cluster.rows("worlds")) == count


def test_each_task_of_an_array_is_a_job(cluster):
    cluster.start(hooks=False)
    cluster.sbatch(f"export SLURM_MPI_TYPE=pmi2\n"
                   f"{LAUNCHERS['mpiexec'].line('sleep', 60)}",
                   "--array=1-2", tasks_per_node=1)
    await_worlds(cluster, 2, "0-2")
    jobs = cluster.rows("jobs")
    assert len({job["id"] for job in jobs}) == len(jobs) == 2
    assert all(job["vouched"] for job in jobs)


def test_a_run_outside_slurm_is_one_job_whatever_it_claims(cluster):
    cluster.start(hooks=False)
    job = cluster.sbatch("srun --mpi=pmi2 sleep 60", tasks_per_node=1)
    await_worlds(cluster, 1, "0-2")
    cluster.hosts.start("n1", "mpiexec.mpich", "-launcher", "fork", "-n", "3",
                        "sleep", "60", user="user1", cwd=job.directory,
                        env={"SLURM_JOB_ID": job.id})
    await_worlds(cluster, 2, "0-2")
    real, other = cluster.rows("jobs")
    assert (real["id"], other["id"][:4]) == (job.id, "mpi-")
    assert not other.get("vouched")
