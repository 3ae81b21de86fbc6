"""Ranks that other work starves of CPU raise no alarm. The sleeps here are the
overload under test."""
import os
import time

import pytest

from harness.pace import EAGER
from harness.verdict import expect_healthy

SIZE = 3

# The other work is in the job's own session, as the kernel may share a CPU
# among sessions first.
CROWDED = """#!/bin/sh
for each in $(seq "$HOGS"); do
    (until [ -e crowd ]; do sleep 0.1; done; while [ -e crowd ]; do :; done) &
done
exec "$@"
"""


@pytest.mark.full
@pytest.mark.parametrize("hogs", [1, 6])
def test_starved_ranks_are_not_blocked(sandbox, programs, mpi, hogs):
    """Each rank gets well under 1% of a CPU."""
    cpu = min(os.sched_getaffinity(0))
    job = sandbox.watch(
        ["taskset", "-c", cpu, sandbox.write("crowded", CROWDED, 0o755),
         *mpi.launch(SIZE, programs.build("collectives.c", mpi), 600)],
        EAGER, env={"HOGS": hogs})
    job.wait_for_stdout("running")
    for rank in range(SIZE):
        os.sched_setaffinity(job.rank_pid(rank), {cpu})
        os.sched_setscheduler(job.rank_pid(rank), os.SCHED_IDLE,
                              os.sched_param(0))
    crowd = sandbox.write("crowd", "")
    time.sleep(6)
    crowd.unlink()
    sandbox.write("stop", "")
    expect_healthy(job, SIZE)
