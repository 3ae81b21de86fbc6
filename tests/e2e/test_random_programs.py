"""Random programs on real MPI, against the answers of harness/plots.py."""
import os

import pytest

from harness.pace import EAGER
from harness.plots import FAULTS, Plot
from harness.verdict import HUNG_STATUS, expect_healthy, rank_numbers

QUICK = (4,)
FIRST = int(os.environ.get("JOBPULSE_SEED", "0"))


@pytest.mark.quick_on("openmpi", "mpich")
@pytest.mark.parametrize("seed", [
    pytest.param(FIRST + n, marks=() if n in QUICK else pytest.mark.full)
    for n in range(6 * len(FAULTS))])
def test_the_planted_fault_is_found(sandbox, programs, mpi, seed):
    plot = Plot(seed)
    script = sandbox.write("plot", plot.text)
    command = mpi.launch(plot.size, programs.build("recital.c", mpi), script)
    # A rank that polls is free to give up, so its wait is only suspected.
    settings = EAGER | ({"detect.quiet_after": "3s"} if plot.pollers else {})
    job = sandbox.watch(command, settings, "kill-suspected", probe="on")
    if not plot.fault:
        expect_healthy(job, plot.size, rung="probe")
        return
    assert job.wait(60) == HUNG_STATUS
    incident = job.incident
    assert incident["kind"] == plot.kind
    assert rank_numbers(incident["culprit_ranks"]) == plot.culprits
    if plot.pollers & plot.culprits:
        assert incident["certainty"] == "suspected"
        assert not incident["culprit_proved"]
    elif not plot.pollers:
        assert incident["certainty"] == "confirmed"
        # That two calls differ is certain, but not which of them was meant.
        assert incident["culprit_proved"] == (plot.fault != "other_collective")
