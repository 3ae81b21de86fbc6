"""The probe gives a crash its stack with neither root nor perf events."""
import os
import re
import signal

import pytest

from harness.deaths import RECOVERING, endings, expect_failure, expect_quiet
from harness.mpi import MPIS
from harness.pace import EAGER
from harness.verdict import expect_stack, frames_of

full = pytest.mark.full
NULL_STORE = ("update_cell", "*nowhere = 1")
IN_A_SHELL = ["sh", "-c", '"$@"; exit', "sh"]


@pytest.fixture
def watch(sandbox, programs, user):
    """An ordinary user is refused perf events. Root has its tracer too."""
    def start(command, settings=None):
        if user == "root":
            return sandbox.watch(command, settings, probe="on")
        return sandbox.watch(command, settings,
                             prefix=[programs.build("refuse_perf.c")])
    return start


@pytest.fixture
def mishap(programs):
    """The command of a job in which one rank meets with a mishap at once."""
    def command(mpi, what, rank, size=3, wrapper=()):
        library = programs.build("striping.c", flags=["-shared", "-fPIC"])
        return mpi.launch(size, *wrapper, programs.build("mishap.c", mpi),
                          what, rank, 0, library)
    return command


def on(*quick, names=tuple(MPIS), users=("ordinary", "root")):
    """The quick set has these MPIs, for an ordinary user."""
    return pytest.mark.parametrize("any_mpi, user", [
        pytest.param(MPIS[name], user, id=f"{name}-{user}",
                     marks=[] if name in quick and user != "root" else [full])
        for name in names for user in users])


def check_division(job, culprit, others):
    incident = expect_failure(job, "crash", culprit, "fault", "SIGFPE")
    assert endings(incident) == {culprit: "SIGFPE", others: "bystander"}
    assert incident["context"]["executable"].endswith("/mishap")
    assert ("(integer division by zero) in stripe_of (libstriping.so, "
            "striping.c:6)") in incident["summary"]
    expect_stack(incident, culprit, "mishap.c",
                 ("place_block", "stripe_of(4096"),
                 ("suffer", "place_block(library)"))


@on(*MPIS)
def test_fault_in_a_library(watch, mishap, any_mpi):
    check_division(watch(mishap(any_mpi, "divide", 1)), "1", "0,2")


@on(users=["ordinary"])
def test_fault_among_64_ranks(watch, mishap, any_mpi):
    job = watch(mishap(any_mpi, "divide", 34, 64))
    job.wait(600)
    check_division(job, "34", "0-33,35-63")


@on("openmpi", users=["ordinary"])
def test_trace_and_status_are_unchanged(sandbox, watch, mishap, any_mpi):
    def trace(job):
        job.wait()
        lines = re.findall(r"(?:\] Signal|\[ ?\d+\] |^ ?\d+  |Caught).*",
                           job.stderr, re.MULTILINE)
        return [re.sub(r"\[0x\w+\]", "", line) for line in lines]
    command = mishap(any_mpi, "segv", 1, 2)
    plain = sandbox.watch(command, probe="off")
    assert len(trace(plain)) > 3
    probed = watch(command)
    assert (trace(probed), probed.status) == (trace(plain), plain.status)


@on("mpich")
def test_mpi_abort(watch, mishap, any_mpi):
    job = watch(mishap(any_mpi, "abort", 1))
    incident = expect_failure(job, "crash", "1", "abort")
    assert "called MPI_Abort" in incident["summary"]
    assert incident["exit_code"] == job.status == 7
    expect_stack(incident, "1", "mishap.c", ("suffer", "MPI_Abort("))


@on("mpich")
def test_fatal_mpi_error(watch, mishap, any_mpi):
    job = watch(mishap(any_mpi, "bad-peer", 1))
    incident = expect_failure(job, "crash", "1", "abort")
    assert "aborted by MPI during MPI_Send" in incident["summary"]
    expect_stack(incident, "1", "mishap.c", ("suffer", "MPI_Send("))


@on()
def test_exit_without_finalize(watch, mishap, any_mpi):
    job = watch(mishap(any_mpi, "exit", 2))
    incident = expect_failure(job, "crash", "2", "exit")
    assert incident["exit_code"] == 3
    expect_stack(incident, "2", "mishap.c", ("suffer", "exit(3)"))
    job = watch(mishap(any_mpi, "leave", 2))
    assert expect_failure(job, "rank_lost", "2", "exit")["exit_code"] == 0


@on()
def test_handler_that_aborts_under_a_wrapper(watch, mishap, any_mpi):
    job = watch(mishap(any_mpi, "handler-aborts", 1, wrapper=IN_A_SHELL))
    incident = expect_failure(job, "crash", "1", "fault", "SIGSEGV")
    expect_stack(incident, "1", "mishap.c", NULL_STORE,
                 ("suffer", "update_cell();"))


@on(names=["mpich"])
def test_handler_that_blocks(watch, mishap, any_mpi, pace):
    job = watch(mishap(any_mpi, "handler-blocks", 1), pace.quiet)
    job.wait_for_stderr("crash in disguise")
    job.popen.terminate()
    assert (job.incident["culprit_ranks"], job.incident["signal"]) == (
        "1", "SIGSEGV")


@on()
def test_stack_overflow(watch, mishap, any_mpi):
    job = watch(mishap(any_mpi, "overflow", 1))
    incident = expect_failure(job, "crash", "1", "fault", "SIGSEGV")
    assert frames_of(incident, "1")[0]["function"] == "refine"


@on()
def test_trapped_division_in_fortran(watch, programs, any_mpi):
    program = programs.build("density.f90", any_mpi, ["-ffpe-trap=zero"])
    job = watch(any_mpi.launch(3, program))
    incident = expect_failure(job, "crash", "1", "fault", "SIGFPE")
    assert "floating-point division by zero" in incident["summary"]
    assert "density.f90:11" in incident["summary"]
    assert "Backtrace for this error" in job.stderr


@on(names=["openmpi"])  # Debian builds mpi4py for no other
def test_fault_under_python(watch, programs, any_mpi):
    job = watch(any_mpi.launch(3, "/usr/bin/python3",
                               programs.build("null_string.py")))
    incident = expect_failure(job, "crash", "1", "fault", "SIGSEGV")
    assert "_ctypes" in incident["summary"]
    assert "Fatal Python error: Segmentation fault" in job.stderr
    assert "Process received signal" in job.stderr


@on(names=["openmpi"], users=["ordinary"])
def test_survived_deaths_and_then_a_crash(watch, programs, any_mpi):
    program = programs.build("attrition.c", any_mpi)
    job = watch([*RECOVERING, "-n", 6, program, 3, "crash"], EAGER)
    job.wait_for_stderr("crashed")
    job.popen.terminate()
    incident = expect_failure(job, "crash", "2", "fault", "SIGSEGV")
    expect_stack(incident, "2", "attrition.c",
                 ("rebuild_ring", "*lost_partner = 0"))
    assert [e["ranks"] for e in job.report["timeline"]] == ["5", "3", "1"]


@on("openmpi")
def test_handled_faults_and_an_orderly_error(watch, programs, any_mpi):
    program = programs.build("guard_pages.c", any_mpi)
    job = watch(any_mpi.launch(3, program, 0.7, 5))
    assert job.wait() == 5
    expect_quiet(job)


@on()
def test_teardown_is_no_incident(watch, programs, any_mpi):
    program = programs.build("guard_pages.c", any_mpi)
    job = watch(any_mpi.launch(3, program, 1000, 0))
    job.wait_for_stdout("running")
    os.killpg(job.pid, signal.SIGINT)
    expect_quiet(job)
