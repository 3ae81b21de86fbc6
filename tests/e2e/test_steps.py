"""Steps and phases that an application reports through jobpulse.h."""
import shutil

import pytest

from harness.mpi import MPIS
from harness.process import wait_until
from harness.programs import INCLUDE
from harness.report import parse_as
from harness.verdict import HUNG_STATUS, expect_healthy

BRISK = {"detect.blocked_after": "1s", "detect.quiet_after": "1500ms",
         "agent.interval": "250ms"}
PHASE = "re_mesh?[2J"  # its escape character has been replaced


@pytest.fixture
def perform(sandbox, programs, mpi):
    def start(acts, on_hang="kill-suspected", size=2):
        program = programs.build("stepper.c", mpi, [f"-I{INCLUDE}"])
        return sandbox.watch(mpi.launch(size, program, *acts.split()), BRISK,
                             on_hang)
    return start


def expect_livelock(job, step):
    incident = job.incident
    assert (incident["kind"], incident["certainty"]) == (
        "livelock", "suspected")
    assert (incident["step"], incident["culprit_ranks"]) == (step, "")
    assert f"at step {step} for" in " ".join(job.stderr.split())
    return incident


@pytest.mark.quick_on("mpich")
def test_a_livelock_resolves_when_steps_go_on(sandbox, perform):
    job = perform("march=0.5 solve=60 doze=2.5", "kill", size=3)
    job.wait_for_stderr("livelock")
    sandbox.write("converged", "")
    assert job.wait() == 0
    assert "livelock resolved" in job.stderr
    incident = expect_livelock(job, 5)  # and dozing through steps is not idle
    assert incident["resolved"]
    assert "solve" in {frame.get("function") for group in incident["groups"]
                       for frame in group["frames"]}


def expect_livelock_in_phase(job):
    assert job.wait() == HUNG_STATUS
    phase = expect_livelock(job, 7)["phase"]
    assert (phase["name"], phase["ranks"]) == ("solve", "0-1")
    assert phase["expected_seconds"] == 0.5


@pytest.mark.quick_on("mpich")
def test_fortran(sandbox, programs, mpi):
    program = programs.build("stepper.f90", mpi,
                             first=[INCLUDE / "jobpulse.f90"])
    expect_livelock_in_phase(
        sandbox.watch(mpi.launch(2, program), BRISK, "kill-suspected"))


@pytest.mark.mpis("openmpi")
def test_python(sandbox, programs, mpi):
    script = programs.build("stepper.py")
    shutil.copy(INCLUDE / "jobpulse.py", script.parent)
    expect_livelock_in_phase(
        sandbox.watch(mpi.launch(2, "/usr/bin/python3", script), BRISK,
                      "kill-suspected"))


@pytest.mark.quick_on("mpich")
def test_a_deadlock_waits_for_the_end_of_its_phase(perform):
    job = perform("begin=2 block")
    assert job.wait() == HUNG_STATUS
    incident = job.incident
    assert (incident["kind"], incident["certainty"]) == (
        "deadlock", "confirmed")
    phase = incident["phase"]
    assert (phase["name"], phase["ranks"]) == (PHASE, "1")
    assert phase["seconds"] >= 2 and phase["overrun_seconds"] >= 1
    assert f'phase "{PHASE}"' in job.stderr
    assert "\033" not in job.stderr


@pytest.mark.full
@pytest.mark.parametrize("acts", [
    "solve=4 march=1",
    "march=1 begin solve=4 hold=4 end march=1",
    "march=1 begin=30 hold=4 end solve=0.5 march=1",
    "march=1 done solve=4",
    "march=1 save=4 march=1",
    "doze=5",
])
def test_left_alone(perform, acts):
    expect_healthy(perform(acts), 2)


@pytest.mark.full
def test_a_crash_in_a_phase_is_reported(perform):
    job = perform("march=1 begin solve=1 crash block", on_hang=None)
    assert job.wait() != 0
    incident = job.incident
    assert (incident["kind"], incident["culprit_ranks"]) == ("crash", "1")
    assert (incident["step"], incident["phase"]["name"]) == (10, PHASE)


def test_jobs_and_show_name_the_step_and_the_phase(sandbox, services, programs):
    mpi = MPIS["mpich"]
    program = programs.build("stepper.c", mpi, [f"-I{INCLUDE}"])
    services.start_daemon()
    services.start_agent("--job-id", "42")
    sandbox.start(mpi.launch(2, program, "march=0.3", "begin", "block"))

    def in_phase():
        text = sandbox.jobpulse("jobs", "--json", "-").stdout
        return [each["status"] for each in parse_as("job_list", text)["jobs"]
                if "phase" in each["status"]]
    status, = wait_until(in_phase, "the phase")
    assert (status["state"], status["step"]) == ("advancing", 3)
    for command in (["jobs"], ["show", "42"]):
        words = " ".join(sandbox.jobpulse(*command).stdout.split())
        assert f'step 3, phase "{PHASE}" for' in words
