"""What a report must say when ranks have died."""
from harness.mpi import MPIS

# A launcher that lets the rest live when one rank dies.
RECOVERING = [*MPIS["openmpi"].launcher, "--enable-recovery"]


def expect_failure(job, kind, culprits, cause, signal_name=None):
    job.wait()
    incident = job.incident
    assert (incident["kind"], incident["culprit_ranks"], incident["cause"],
            incident["signal"]) == (kind, culprits, cause, signal_name)
    assert incident["certainty"] == "confirmed"
    assert ("crashed" in job.stderr) == (kind == "crash")
    return incident


def endings(incident):
    return {g["ranks"]: g.get("ending") for g in incident["groups"]}


def expect_quiet(job):
    assert job.report["incidents"] == []
    assert job.report["timeline"] == []
    assert len(job.report["worlds"]) == 1
