"""When an incident opens and resolves, and how its recurrence is known."""
import os
import signal
import time

import pytest

from harness.pace import EAGER
from harness.verdict import HUNG_STATUS

DEFAULT_BLOCKED_AFTER = 10
LATENESS = 3  # what a report may take beyond its threshold


@pytest.mark.quick_on("openmpi")
def test_reported_on_time_at_default_settings(sandbox, programs, mpi):
    job = sandbox.watch(mpi.launch(4, programs.build("short_loop.c", mpi), 1),
                        on_hang="kill")
    onset = float(job.wait_for_stdout(r"leaving at (\S+)\n")[1])
    job.wait_for_stderr(r"short_loop\.c:\d+")
    delay = time.time() - onset
    assert DEFAULT_BLOCKED_AFTER - 1 < delay < DEFAULT_BLOCKED_AFTER + LATENESS
    assert job.wait() == HUNG_STATUS
    assert job.incident["certainty"] == "confirmed"


@pytest.mark.quick_on("mpich")
def test_resolves_when_a_stopped_rank_continues(sandbox, programs, mpi):
    job = sandbox.watch(
        mpi.launch(3, programs.build("collectives.c", mpi), 600), EAGER)
    job.wait_for_stdout("running")
    stopped = job.rank_pid(1)
    os.kill(stopped, signal.SIGSTOP)
    job.wait_for_stderr("confirmed")
    os.kill(stopped, signal.SIGCONT)
    job.wait_for_stderr("resolved")
    sandbox.write("stop", "")
    assert job.wait() == 0
    incident = job.incident
    assert (incident["kind"], incident["culprit_ranks"]) == ("rank_stuck", "1")
    assert incident["began"] < incident["detected"] < incident["resolved"]


@pytest.mark.full
def test_a_pause_that_ended_raises_the_threshold(sandbox, programs, mpi):
    job = sandbox.watch(
        mpi.launch(2, programs.build("recurring_pause.c", mpi), 3),
        {"detect.quiet_after": "1s", "agent.interval": "0.5s"})
    assert job.wait() == 0
    incident = job.incident  # the second pause is no news
    assert incident["certainty"] == "suspected"
    assert incident["resolved"]


@pytest.mark.full
def test_signature_follows_the_failure_not_the_size(sandbox, programs, mpi):
    def signature(source, size):
        command = mpi.launch(size, programs.build(source, mpi))
        return sandbox.watch(command, EAGER, "kill").incident["signature"]

    small = signature("short_loop.c", 3)
    assert signature("short_loop.c", 5) == small
    assert signature("crossed_communicators.c", 2) != small
