"""More ranks than the agent reads in one interval."""
import os
import signal

import pytest

from harness.verdict import expect_hang

RANKS = 20
YIELDING = {"OMPI_MCA_mpi_yield_when_idle": 1}
SETTINGS = {"detect.blocked_after": "2s", "detect.quiet_after": "6s"}

pytestmark = pytest.mark.full


@pytest.fixture
def watch(sandbox, programs, mpi):
    def start(source, *arguments):
        command = mpi.launch(RANKS, programs.build(source, mpi), *arguments)
        return sandbox.watch(command, SETTINGS, "kill", env=YIELDING)
    return start


def test_the_last_of_many_is_killed(watch, mpi):
    job = watch("collectives.c", 600)
    job.wait_for_stdout("running")
    os.kill(job.rank_pid(RANKS - 1), signal.SIGKILL)
    job.wait()
    assert job.incident["culprit_ranks"] == str(RANKS - 1)


def test_the_one_that_computes_is_stopped(watch, mpi):
    job = watch("serial_phase.c", 600)
    job.wait_for_stderr("suspected")
    os.kill(job.rank_pid(0), signal.SIGSTOP)
    expect_hang(job, "rank_stuck", "confirmed", "0",
                {"0": ("stopped", None),
                 f"1-{RANKS - 1}": ("waiting", "MPI_Bcast")})
