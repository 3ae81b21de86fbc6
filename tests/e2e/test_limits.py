"""Where jobpulse sees less, it says so and claims less."""
import pytest

from harness.verdict import (HUNG_STATUS, expect_hang, expect_healthy,
                             expect_stack)


def test_hang_without_perf_events(sandbox, programs, mpi, pace):
    source = "short_loop.c"
    job = sandbox.watch(mpi.launch(3, programs.build(source, mpi)), pace.quiet,
                        "kill-suspected",
                        prefix=[programs.build("refuse_perf.c")], probe="off")
    incident = expect_hang(
        job, "collective_mismatch", "suspected", "1",
        {"1": ("waiting", "MPI_Finalize"), "0,2": ("waiting", "MPI_Allreduce")},
        pace.patience)
    assert job.report["worlds"][0]["rung"] == "proc"
    expect_stack(incident, "0,2", source, ("global_residual", "MPI_Allreduce("),
                 ("main", "= global_residual("))


@pytest.mark.quick_on("mpich")
def test_healthy_without_perf_events(sandbox, programs, mpi, pace):
    program = programs.build("collectives.c", mpi)
    job = sandbox.watch(mpi.launch(2, program, pace.seconds), pace.blocked,
                        prefix=[programs.build("refuse_perf.c")], probe="off")
    expect_healthy(job, 2, rung="proc")


def two_hosts(mpi, ssh):
    """Options for two ranks here and two on a host that ssh reaches."""
    return {
        "openmpi": ["--host", "localhost:2,127.0.0.2:2",
                    "--mca", "plm_rsh_agent", ssh,
                    "--mca", "btl", "self,tcp",
                    "--mca", "btl_tcp_if_include", "lo"],
        "mpich": ["-hosts", "127.0.0.1:2,127.0.0.2:2",
                  "-launcher", "ssh", "-launcher-exec", ssh],
    }[mpi.name]


def test_ranks_on_another_node(sandbox, programs, mpi):
    program = programs.build("crossed_communicators.c", mpi)
    job = sandbox.watch(
        mpi.launch(4, *two_hosts(mpi, programs.build("ssh")), program),
        {"detect.blocked_after": "1s", "detect.quiet_after": "4s"},
        "kill-suspected")
    job.wait_for((sandbox.directory / "remote.sh").exists, "the remote launch")
    sandbox.start(["sh", "remote.sh"])
    job.wait_for_stderr("can be seen|none of its ranks|other nodes")
    assert "hung" not in job.stderr, "the notice waited for the hang"
    assert job.wait() == HUNG_STATUS
    assert job.incident["certainty"] == "suspected"
    assert job.incident["unseen_ranks"] == "2-3"
    assert job.report["worlds"][0]["seen_ranks"] == "0-1"
