"""Real hangs get the right kind, certainty, culprits and places."""
import os
import signal

import pytest

from harness.verdict import expect_hang, expect_stack, frames_of


@pytest.fixture
def confirm(sandbox, pace):
    """Runs a command whose hang must be confirmed. Returns the incident."""
    def run(command, kind, culprits, groups, **options):
        job = sandbox.watch(command, pace.blocked, "kill", **options)
        return expect_hang(job, kind, "confirmed", culprits, groups)
    return run


@pytest.fixture
def suspect(sandbox, pace):
    """Likewise for a hang that can only be suspected."""
    def run(command, kind, culprits, groups):
        job = sandbox.watch(command, pace.quiet, "kill-suspected")
        return expect_hang(job, kind, "suspected", culprits, groups,
                           pace.patience)
    return run


def check_transport_lock(confirm, programs, mpi, policy, locked_ranks):
    # libfabric's providers are named lib*-fi.so.
    built = programs.build("leaky_transport.c", flags=["-shared", "-fPIC"])
    transport = built.with_name("libleaky-fi.so")
    transport.write_bytes(built.read_bytes())
    program = programs.build("transpose.c", mpi, ["-fopenmp"])
    incident = confirm(
        mpi.launch(3, "env", f"LD_PRELOAD={transport}", program, locked_ranks),
        "collective_stall", "", {"0-2": ("waiting", "MPI_Alltoallv")},
        env={"OMP_NUM_THREADS": 2, "OMP_WAIT_POLICY": policy})
    assert transport.name in incident["summary"]
    expect_stack(incident, "0-2", "transpose.c",
                 ("transpose", "MPI_Alltoallv(rows"),
                 ("main", "transpose(rows"))


@pytest.mark.quick_on("mpich")
def test_transport_lock_with_parked_threads(confirm, programs, mpi):
    check_transport_lock(confirm, programs, mpi, "passive", locked_ranks=3)


@pytest.mark.full
def test_transport_lock_with_spinning_threads(confirm, programs, mpi):
    check_transport_lock(confirm, programs, mpi, "active", locked_ranks=1)


def test_restart_file_that_only_some_ranks_see(confirm, sandbox, programs, mpi):
    source = "restart.f90"
    sandbox.write("scratch0/restart.dat", "")
    incident = confirm(
        mpi.launch(8, programs.build(source, mpi)), "collective_mismatch",
        "0-1", {"0-1": ("waiting", "MPI_Bcast"),
                "2-7": ("waiting", "MPI_Allreduce")})
    # The compiler inlines load_state, so that frame comes from debug data.
    expect_stack(incident, "0-1", source, ("load_state", "call MPI_Bcast"),
                 ("first_guess", "call load_state"))
    expect_stack(incident, "2-7", source, ("norm", "call MPI_Allreduce"),
                 ("first_guess", "/ norm()"))


def test_both_ranks_send_first(confirm, programs, mpi):
    source = "send_first.cpp"
    incident = confirm(mpi.launch(2, programs.build(source, mpi)), "deadlock",
                       "", {"0-1": ("waiting", "MPI_Send")})
    expect_stack(incident, "0-1", source, ("exchange", "MPI_Send("),
                 ("main", ".exchange("))
    assert any("mesh::Halo<double>::exchange" in (frame.get("function") or "")
               for frame in frames_of(incident, "0-1"))


@pytest.mark.quick_on("openmpi")
def test_static_arrays_at_low_addresses(confirm, programs, mpi):
    """A spinning call's counters then look like pointers into them."""
    program = programs.build("static_arrays.c", mpi, ["-fno-pie", "-no-pie"])
    confirm(mpi.launch(2, program), "deadlock", "",
            {"0-1": ("waiting", "MPI_Recv")})


def test_one_rank_finalizes_early(confirm, programs, mpi):
    source = "short_loop.c"
    incident = confirm(
        mpi.launch(4, programs.build(source, mpi)), "collective_mismatch", "1",
        {"1": ("waiting", "MPI_Finalize"),
         "0,2-3": ("waiting", "MPI_Allreduce")})
    expect_stack(incident, "1", source, ("main", "MPI_Finalize()"))
    expect_stack(incident, "0,2-3", source,
                 ("global_residual", "MPI_Allreduce("),
                 ("main", "= global_residual("))


def test_half_checkpoint_while_half_receive(confirm, programs, mpi):
    source = "split_checkpoint.c"
    incident = confirm(
        mpi.launch(4, programs.build(source, mpi)), "deadlock", "",
        {"0-1": ("waiting", "MPI_Barrier"), "2-3": ("waiting", "MPI_Recv")})
    expect_stack(incident, "0-1", source, ("checkpoint", "MPI_Barrier("),
                 ("main", "checkpoint(step)"))
    expect_stack(incident, "2-3", source, ("receive_boundary", "MPI_Recv("),
                 ("main", "+= receive_boundary("))


def test_communicators_used_in_opposite_orders(confirm, programs, mpi):
    source = "crossed_communicators.c"
    incident = confirm(
        mpi.launch(4, programs.build(source, mpi)), "collective_stall", "",
        {"0-3": ("waiting", "MPI_Allreduce")})
    expect_stack(incident, "0-3", source, ("total_energy", "MPI_Allreduce("),
                 ("main", "= total_energy("))


@pytest.mark.mpis("openmpi")  # Debian builds mpi4py for no other
def test_python_exception_on_one_rank(confirm, programs, mpi):
    confirm(mpi.launch(4, "/usr/bin/python3", programs.build("exception.py")),
            "collective_mismatch", "2",
            {"2": ("waiting", "MPI_Finalize"),
             "0-1,3": ("waiting", "MPI_Allreduce")})


@pytest.mark.mpis("openmpi")
@pytest.mark.full
def test_python_exception_before_a_reduction_of_objects(sandbox, programs, mpi,
                                                        pace):
    job = sandbox.watch(
        mpi.launch(4, "/usr/bin/python3", programs.build("exception.py"),
                   "objects"), pace.blocked, "kill")
    assert job.incident["kind"] == "collective_mismatch"
    assert job.incident["culprit_ranks"] == "2"


def test_tolerance_that_one_rank_cannot_reach(suspect, programs, mpi):
    source = "unreachable_tolerance.f90"
    incident = suspect(
        mpi.launch(4, programs.build(source, mpi)), "rank_stuck", "2",
        {"2": ("computing", None), "0-1,3": ("waiting", "MPI_Allreduce")})
    expect_stack(incident, "2", source, ("newton", "do while"))


def test_threads_take_locks_in_opposite_orders(suspect, programs, mpi):
    source = "lock_order.c"
    incident = suspect(
        mpi.launch(3, programs.build(source, mpi)), "rank_stuck", "1",
        {"1": ("sleeping", None), "0,2": ("waiting", "MPI_Barrier")})
    expect_stack(incident, "1", source, ("refine_mesh", "held by the logger"),
                 ("main", "refine_mesh();"))
    expect_stack(incident, "0,2", source, ("main", "MPI_Barrier("))


def test_one_rank_pauses_before_init(suspect, programs, mpi):
    source = "late_start.c"
    incident = suspect(
        mpi.launch(3, programs.build(source, mpi)), "rank_stuck", "2",
        {"2": ("sleeping", None), "0-1": ("waiting", "MPI_Init")})
    expect_stack(incident, "2", source, ("await_licence", "sleep(60)"),
                 ("main", "await_licence();"))
    expect_stack(incident, "0-1", source, ("main", "MPI_Init(&argc"))


def test_one_rank_is_stopped(sandbox, programs, mpi, pace):
    source = "collectives.c"
    job = sandbox.watch(mpi.launch(4, programs.build(source, mpi), 600),
                        pace.blocked, "kill")
    job.wait_for_stdout("running")
    os.kill(job.rank_pid(2), signal.SIGSTOP)
    job.wait()
    # The signal may catch the rank inside its call or between two.
    [call] = [g["call"] for g in job.incident["groups"] if g["ranks"] == "2"]
    incident = expect_hang(
        job, "rank_stuck", "confirmed", "2",
        {"2": ("stopped", call), "0-1,3": ("waiting", "MPI_Allreduce")})
    expect_stack(incident, "0-1,3", source, ("anyone", "MPI_Allreduce("),
                 ("main", "anyone(done)"))


def test_all_ranks_poll_a_stale_lock_file(suspect, sandbox, programs, mpi):
    source = "stale_lock.c"
    sandbox.write("cache.lock", "")
    incident = suspect(mpi.launch(4, programs.build(source, mpi)), "job_idle",
                       "", {"0-3": ("sleeping", None)})
    expect_stack(incident, "0-3", source, ("await_cache", "usleep("),
                 ("main", "await_cache();"))
