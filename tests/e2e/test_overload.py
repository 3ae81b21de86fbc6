"""Ranks that other work starves of CPU raise no alarm, but their hang is found.
The sleeps here are the overload under test."""
import os
import time

import pytest

from harness.pace import EAGER
from harness.verdict import expect_hang, expect_healthy

SIZE = 3
CPU = min(os.sched_getaffinity(0))

# The other work is in the job's own session, as the kernel may share a CPU
# among sessions first.
CROWDED = """#!/bin/sh
for each in $(seq "$HOGS"); do
    (until [ -e crowd ]; do sleep 0.1; done; while [ -e crowd ]; do :; done) &
done
exec "$@"
"""


def start_crowded(sandbox, command, hogs):
    """The other work runs for as long as a file named crowd exists."""
    wrapper = sandbox.write("crowded", CROWDED, 0o755)
    return sandbox.watch(["taskset", "-c", CPU, wrapper, *command], EAGER,
                         "kill", env={"HOGS": hogs})


@pytest.mark.full
@pytest.mark.parametrize("hogs", [1, 6])
def test_starved_ranks_are_not_blocked(sandbox, programs, mpi, hogs):
    """Each rank gets well under 1% of a CPU."""
    program = programs.build("collectives.c", mpi)
    job = start_crowded(sandbox, mpi.launch(SIZE, program, 600), hogs)
    job.wait_for_stdout("running")
    for rank in range(SIZE):
        os.sched_setaffinity(job.rank_pid(rank), {CPU})
        os.sched_setscheduler(job.rank_pid(rank), os.SCHED_IDLE,
                              os.sched_param(0))
    crowd = sandbox.write("crowd", "")
    time.sleep(6)
    crowd.unlink()
    sandbox.write("stop", "")
    expect_healthy(job, SIZE)


@pytest.mark.full
def test_a_hang_on_a_crowded_cpu_is_confirmed(sandbox, programs, mpi):
    program = programs.build("short_loop.c", mpi)
    job = start_crowded(sandbox, mpi.launch(SIZE, program, 0.5), 3)
    job.wait_for_stdout("leaving")
    sandbox.write("crowd", "")
    expect_hang(job, "collective_mismatch", "confirmed", "1",
                {"1": ("waiting", "MPI_Finalize"),
                 "0,2": ("waiting", "MPI_Allreduce")})
