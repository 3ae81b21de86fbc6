"""The distribution's LAMMPS, unmodified."""
import os
import re
import signal

import pytest

from harness.pace import EAGER, QUICK
from harness.verdict import HUNG_STATUS, expect_healthy

pytestmark = pytest.mark.mpis("openmpi")  # Debian builds LAMMPS for no other


def lammps(programs, mpi, steps):
    return mpi.launch(4, "lmp", "-in", programs.build("melt.lammps"),
                      "-var", "steps", steps, "-log", "none")


def thermo(output):
    """The rows of step, temperature, energy and pressure."""
    return re.findall(r"^ *\d+(?: +-?\d[-+.e\d]*){3} *$", output, re.M)


def test_same_results_and_no_alarm(sandbox, programs, mpi):
    command = lammps(programs, mpi, 2500)
    plain = sandbox.start(command)
    assert plain.wait() == 0
    job = sandbox.watch(command, QUICK.quiet)
    expect_healthy(job, 4)
    assert len(thermo(plain.stdout)) == 26
    assert thermo(job.stdout) == thermo(plain.stdout)


def test_one_rank_stopped_in_mid_run(sandbox, programs, mpi):
    job = sandbox.watch(lammps(programs, mpi, 10**7), EAGER, "kill")
    job.wait_for_stdout(r"^ *200 ")
    os.kill(job.rank_pid(2), signal.SIGSTOP)
    assert job.wait() == HUNG_STATUS
    incident = job.incident
    assert incident["kind"] == "rank_stuck"
    assert incident["certainty"] == "confirmed"
    assert incident["culprit_ranks"] == "2"
    others = [group for group in incident["groups"] if group["ranks"] != "2"]
    assert sum(group["count"] for group in others) == 3
    for group in others:
        assert group["state"] == "waiting"
        assert group["call"].startswith("MPI_")
        assert any("LAMMPS_NS::Verlet::run" in (frame.get("function") or "")
                   for frame in group["frames"])
    assert "LAMMPS_NS::" in job.stderr
