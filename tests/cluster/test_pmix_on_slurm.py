"""A PMIx tool that connects to slurmstepd puts errors in the job's output."""
from testbed.launchers import LAUNCHERS

SETTINGS = {"pmix.attach": "true", "detect.quiet_after": "1s",
            "agent.interval": "200ms"}


def test_slurmstepd_is_left_alone(cluster, programs):
    launcher = LAUNCHERS["srun-pmix"]
    cluster.start(SETTINGS)
    # The second step's ranks have all the variables of Open MPI 5's.
    disguise = ("exec env OMPI_COMM_WORLD_RANK=$SLURM_PROCID "
                "OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_LOCAL_SIZE=1 "
                "PMIX_NAMESPACE=prterun-n1-100@1 sleep 60")
    hang = launcher.line(programs.build("short_loop.c", launcher.mpi))
    job = cluster.sbatch(
        f"{hang} &\n{launcher.words} --overlap sh -c '{disguise}'", nodes=2,
        tasks_per_node=1)
    for host in "n1", "n2":
        cluster.agents[host].wait_for_stderr("alone: it is not PRRTE")
    cluster.await_row("incidents", "the hang",
                      lambda row: row["world"].startswith("slurm.pmix."))
    assert not any("jobpulse-pmix" in agent.stderr
                   for agent in cluster.agents.values())
    assert "error" not in job.output.lower()
