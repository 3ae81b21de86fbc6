"""With the probe, hangs are found whether or not there are perf events."""
import os
import signal

import pytest

from harness.pace import EAGER, QUICK
from harness.verdict import HUNG_STATUS, expect_healthy, expect_stack

slow = pytest.mark.full
WAITS = "waiting"
PATIENCE = 60


@pytest.fixture(params=["sampled", "unsampled"])
def watch(request, sandbox, programs):
    """An ordinary `jobpulse run` loads the probe if perf events are refused."""
    if request.param == "sampled":
        return lambda *arguments: sandbox.watch(*arguments, probe="on")
    return lambda *arguments: unsampled(sandbox, programs, *arguments)


def unsampled(sandbox, programs, *arguments):
    return sandbox.watch(*arguments, prefix=[programs.build("refuse_perf.c")])


def expect_verdict(job, kind, certainty, groups=None):
    assert job.wait(PATIENCE) == HUNG_STATUS
    incident = job.incident
    assert (incident["kind"], incident["certainty"]) == (kind, certainty)
    assert incident["rung"] == job.report["worlds"][0]["rung"] == "probe"
    assert incident["unseen_ranks"] == ""
    assert "can only be suspected" not in job.stderr
    assert "jobpulse-probe" not in incident["context"]["mpi_library"]
    if groups:
        assert {group["ranks"]: (group["state"], group["call"])
                for group in incident["groups"]} == groups
    return incident


def test_restart_file_without_perf_events_or_ptrace(sandbox, programs, mpi,
                                                    pace):
    source = "restart.f90"
    sandbox.write("scratch0/restart.dat", "")
    job = unsampled(sandbox, programs,
                    mpi.launch(8, programs.build(source, mpi)),
                    pace.blocked | {"agent.ptrace": "false"}, "kill")
    incident = expect_verdict(job, "collective_mismatch", "confirmed", {
        "0-1": (WAITS, "MPI_Bcast"), "2-7": (WAITS, "MPI_Allreduce")})
    assert incident["culprit_ranks"] == "0-1"
    expect_stack(incident, "0-1", source, ("load_state", "call MPI_Bcast"),
                 ("first_guess", "call load_state"))
    expect_stack(incident, "2-7", source, ("norm", "call MPI_Allreduce"),
                 ("first_guess", "/ norm()"))


@slow
@pytest.mark.parametrize("source, size, kind, groups", [
    ("send_first.cpp", 2, "deadlock", {"0-1": (WAITS, "MPI_Send")}),
    ("short_loop.c", 4, "collective_mismatch",
     {"1": (WAITS, "MPI_Finalize"), "0,2-3": (WAITS, "MPI_Allreduce")}),
    ("split_checkpoint.c", 4, "deadlock",
     {"0-1": (WAITS, "MPI_Barrier"), "2-3": (WAITS, "MPI_Recv")}),
], ids=["send_first", "short_loop", "split_checkpoint"])
def test_the_probe_leaves_the_signature_alone(sandbox, programs, mpi, watch,
                                              source, size, kind, groups):
    command = mpi.launch(size, programs.build(source, mpi))
    probed = expect_verdict(watch(command, EAGER, "kill"), kind, "confirmed",
                            groups)
    plain = sandbox.watch(command, EAGER, "kill")
    assert plain.wait(PATIENCE) == HUNG_STATUS
    assert plain.incident["rung"] == "tripwires"
    assert plain.incident["signature"] == probed["signature"]
    assert plain.incident["context"] == probed["context"]


@slow
def test_communicators_used_in_opposite_orders(programs, mpi, watch):
    program = programs.build("crossed_communicators.c", mpi)
    expect_verdict(watch(mpi.launch(4, program), EAGER, "kill"),
                   "collective_mismatch", "confirmed")


@slow
@pytest.mark.mpis("openmpi")  # Debian builds mpi4py for no other
def test_python_exception_on_one_rank(programs, mpi, watch):
    command = mpi.launch(4, "/usr/bin/python3", programs.build("exception.py"))
    expect_verdict(
        watch(command, EAGER, "kill"), "collective_mismatch", "confirmed",
        {"2": (WAITS, "MPI_Finalize"), "0-1,3": (WAITS, "MPI_Allreduce")})


@slow
def test_one_rank_is_stopped(programs, mpi, watch):
    job = watch(mpi.launch(3, programs.build("collectives.c", mpi), 600), EAGER,
                "kill")
    job.wait_for_stdout("running")
    os.kill(job.rank_pid(2), signal.SIGSTOP)
    assert expect_verdict(job, "rank_stuck",
                          "confirmed")["culprit_ranks"] == "2"


@slow
def test_one_rank_computes_for_ever(programs, mpi, watch):
    source = "unreachable_tolerance.f90"
    job = watch(mpi.launch(4, programs.build(source, mpi)), QUICK.quiet,
                "kill-suspected")
    incident = expect_verdict(job, "rank_stuck", "suspected", {
        "2": ("computing", None), "0-1,3": (WAITS, "MPI_Allreduce")})
    expect_stack(incident, "2", source, ("newton", "do while"))


@slow
def test_one_rank_pauses_before_init(programs, mpi, watch):
    """That rank has no board, so the world is on a lower rung."""
    job = watch(mpi.launch(3, programs.build("late_start.c", mpi)), QUICK.quiet,
                "kill-suspected")
    assert job.wait(PATIENCE) == HUNG_STATUS
    assert (job.incident["kind"], job.incident["culprit_ranks"]) == (
        "rank_stuck", "2")
    assert job.incident["rung"] != "probe"


@slow
def test_calls_that_match_are_only_suspected_without_samples(sandbox, programs,
                                                             mpi):
    built = programs.build("leaky_transport.c", flags=["-shared", "-fPIC"])
    transport = built.with_name("libleaky-fi.so")
    transport.write_bytes(built.read_bytes())
    program = programs.build("transpose.c", mpi, ["-fopenmp"])
    job = unsampled(
        sandbox, programs,
        mpi.launch(3, "sh", "-c", f'LD_PRELOAD=$LD_PRELOAD:{transport} '
                   f'OMP_NUM_THREADS=2 exec {program} 1'),
        QUICK.quiet, "kill-suspected")
    expect_verdict(job, "collective_stall", "suspected",
                   {"0-2": (WAITS, "MPI_Alltoallv")})


@pytest.mark.quick_on("mpich")
@pytest.mark.parametrize("nap", [0, pytest.param(0.05, marks=slow)])
def test_polling_for_a_lost_message(programs, mpi, watch, nap):
    source = "lost_message.c"
    job = watch(mpi.launch(2, programs.build(source, mpi), nap), QUICK.quiet,
                "kill-suspected")
    incident = expect_verdict(job, "deadlock", "suspected",
                              {"0-1": ("polling", "MPI_Iprobe")})
    expect_stack(incident, "0-1", source,
                 ("await_orders", "usleep(" if nap else "MPI_Iprobe("))


@pytest.mark.quick_on("openmpi")
def test_a_long_call_without_perf_events_is_no_alarm(sandbox, programs, mpi):
    program = programs.build("slow_reduction.c", mpi)
    job = unsampled(sandbox, programs, mpi.launch(2, program, 3.5), EAGER)
    expect_healthy(job, 2, rung="probe")
