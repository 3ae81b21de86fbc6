"""A rank that holds up the rest is named, and other imbalances are not."""
import os
import signal

import pytest

from harness.verdict import expect_healthy

EAGER = {"detect.straggler_after": "3s"}
# A straggler is reported after about 7 s.
LONG_ENOUGH = 10


def slowed(sandbox, programs, mpi, probe, size, manner, link):
    """A job in which rank 1 has been reported as a straggler."""
    program = programs.build("uneven_steps.c", mpi)
    job = sandbox.watch(mpi.launch(size, program, 60, 1, manner, link), EAGER,
                        "kill-suspected", probe=probe)
    job.wait_for_stderr("is slowed down")
    return job


@pytest.mark.quick_on("openmpi")
@pytest.mark.parametrize("probe, size, manner, link", [
    ("off", 4, "sleep", "allreduce"),
    ("on", 2, "spin", "ring"),
    pytest.param("off", 4, "work", "allreduce", marks=pytest.mark.full),
    pytest.param("on", 4, "sleep", "allreduce", marks=pytest.mark.full),
])
def test_one_rank_takes_twice_as_long(sandbox, programs, mpi, probe, size,
                                      manner, link):
    job = slowed(sandbox, programs, mpi, probe, size, manner, link)
    sandbox.write("stop", "")
    assert job.wait() == 0
    incident = job.incident
    assert incident["kind"] == "straggler"
    assert incident["culprit_ranks"] == "1"
    assert incident["culprit_nodes"] == job.report["job"]["nodes"]
    # Ranks that share CPUs lose less: the slow one uses what the rest leave.
    least = 20 if manner == "work" else 25
    assert least <= incident["straggler"]["cost_percent"] <= 65
    assert (incident["certainty"], incident["straggler"]["basis"]) == (
        ("confirmed", "probe") if probe == "on"
        else ("suspected", "samples"))
    assert "hung" not in job.stderr


@pytest.mark.full
def test_it_resolves_when_the_steps_even_out(sandbox, programs, mpi):
    job = slowed(sandbox, programs, mpi, "off", 2, "sleep", "allreduce")
    sandbox.write("even", "")
    job.wait_for_stderr(r"straggler\s+resolved")
    sandbox.write("stop", "")
    assert job.wait() == 0
    assert job.incident["resolved"]


@pytest.mark.full
def test_a_crash_is_an_incident_of_its_own(sandbox, programs, mpi):
    job = slowed(sandbox, programs, mpi, "on", 2, "sleep", "allreduce")
    os.kill(job.rank_pid(0), signal.SIGSEGV)
    assert job.wait() != 0
    assert [(each["kind"], each["culprit_ranks"])
            for each in job.report["incidents"]] == [("straggler", "1"),
                                                     ("crash", "0")]


@pytest.mark.full
@pytest.mark.parametrize("probe", ["off", "on"])
@pytest.mark.parametrize("size, source, arguments", [
    (4, "busy_master.c", []),
    (4, "task_farm.c", []),
    (3, "serial_phase.c", []),
    (2 * os.cpu_count() + 1, "uneven_steps.c", [-1, "work", "allreduce"]),
    (os.cpu_count() + 1, "uneven_steps.c", [-1, "spin", "allreduce"]),
], ids=["busy_master", "idle_workers", "serial", "crowded", "crowded_spin"])
def test_no_straggler(sandbox, programs, mpi, probe, size, source, arguments):
    program = programs.build(source, mpi)
    job = sandbox.watch(mpi.launch(size, program, LONG_ENOUGH, *arguments),
                        EAGER, probe=probe)
    expect_healthy(job, size, "probe" if probe == "on" else "tripwires")
