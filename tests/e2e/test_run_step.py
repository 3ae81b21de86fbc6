"""In an allocation, an srun that fails costs the job nothing."""
import pytest

from harness import tree

ALLOCATION = {"SLURM_JOB_ID": "7", "SLURM_JOB_NUM_NODES": "2",
              "SLURMD_NODENAME": "n1"}
CURRENT = '[ "$1" != --version ] || { echo slurm 23.02.1; exit; }\n'
WAIT = ["/bin/sh", "-c", "until [ -e stop ]; do /bin/sleep 0.02; done; exit 3"]


def watch(sandbox, srun):
    """The real srun is out of reach."""
    if srun:
        sandbox.write("srun", f"#!/bin/sh\n{srun}\n", 0o755)
    return sandbox.watch(WAIT, env=ALLOCATION | {"PATH": sandbox.directory})


@pytest.mark.parametrize("srun, cause", [
    (None, "cannot run srun: No such file or directory"),
    ("echo slurm 21.08.8", "this needs Slurm 22.05 or later, and srun is: "
                           "slurm 21.08.8"),
    (CURRENT + "echo srun: error: denied >&2; echo bye >&2; exit 1",
     "srun: error: denied")], ids=["missing", "old", "refused"])
def test_one_notice(sandbox, srun, cause):
    notice = f"The allocation's other nodes are not watched: {cause}"
    job = watch(sandbox, srun)
    job.wait_for_stderr("not watched")
    sandbox.write("stop", "")
    assert (job.wait(), job.stderr) == (3, f"jobpulse: {notice}\n")
    assert job.report["notices"] == [notice]


def test_an_srun_that_hangs_is_ended(sandbox):
    job = watch(sandbox, CURRENT + "exec /usr/bin/tail -f /dev/null")
    srun = job.pid_of("tail")
    sandbox.write("stop", "")
    assert (job.wait(), job.stderr) == (3, "")
    assert tree.program(srun) != "tail"
