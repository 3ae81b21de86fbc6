"""Time does not count while someone holds a job still on purpose. The sleeps
here are the pauses under test."""
import contextlib
import os
import signal
import time
from pathlib import Path

import pytest

from harness import tree
from harness.process import wait_until
from harness.verdict import expect_healthy

SIZE = 3
SETTLE = 1.2  # lets the agent see the job advance, before and after a pause


def start_job(sandbox, programs, mpi, pace, *wrapper):
    program = programs.build("collectives.c", mpi)
    job = sandbox.watch(mpi.launch(SIZE, *wrapper, program, 600), pace.blocked)
    job.wait_for_stdout("running")
    time.sleep(SETTLE)
    return job


@pytest.fixture
def job(sandbox, programs, mpi, pace, each_rung):
    return start_job(sandbox, programs, mpi, pace)


@contextlib.contextmanager
def stopped(pids):
    """Negative numbers are process groups, as for kill(2)."""
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: all(tree.state(abs(pid)) == "T" for pid in pids),
               "the processes to stop")
    yield
    for pid in pids:
        os.kill(pid, signal.SIGCONT)


def finish(sandbox, job):
    time.sleep(SETTLE)
    sandbox.write("stop", "")
    expect_healthy(job, SIZE)


def launcher_of(job, mpi):
    return next(pid for pid in job.descendants()
                if tree.arguments(pid)[:1] == [mpi.launcher[0]])


@pytest.mark.quick_on("openmpi")
def test_all_ranks_stopped(sandbox, job, pace):
    with stopped([job.rank_pid(rank) for rank in range(SIZE)]):
        time.sleep(pace.seconds)
    finish(sandbox, job)


@pytest.mark.full
def test_launchers_process_group_stopped(sandbox, job, mpi, pace):
    """The ranks run on, and then wait for the launcher in MPI_Finalize."""
    with stopped([-os.getpgid(launcher_of(job, mpi))]):
        sandbox.write("stop", "")
        time.sleep(pace.seconds)
    expect_healthy(job, SIZE)


@pytest.mark.quick_on("mpich")
def test_debugger_attached_to_one_rank(sandbox, job, pace):
    gdb = sandbox.start(["gdb", "-batch", "-nx", "-readnever",
                         "-p", job.rank_pid(1),
                         "-ex", f"shell sleep {pace.seconds}", "-ex", "detach"])
    assert gdb.wait(pace.patience) == 0
    assert "detached" in gdb.stdout
    finish(sandbox, job)


@pytest.mark.full
def test_core_being_written(sandbox, programs, mpi, pace, disk):
    if Path("/proc/sys/kernel/core_pattern").read_text()[0] in "|/@":
        pytest.skip("this system does not write cores to the working directory")
    wrapper = sandbox.write(
        "with_cores",
        f'#!/bin/sh\nulimit -c unlimited\ncd {disk.path}\nexec "$@"\n', 0o755)
    job = start_job(sandbox, programs, mpi, pace, wrapper)
    rank = job.rank_pid(1)
    disk.freeze()
    os.kill(rank, signal.SIGQUIT)
    status = Path(f"/proc/{rank}/status")
    job.wait_for(lambda: "CoreDumping:\t1" in status.read_text(), "the dump")
    time.sleep(pace.seconds)
    assert "hung" not in job.stderr
    disk.thaw()
    assert job.wait() != 0
    assert (job.incident["kind"], job.incident["signal"]) == ("rank_lost",
                                                              "SIGQUIT")
