"""Healthy jobs that look hung from outside raise no alarm."""
import pytest

from harness.verdict import expect_healthy


@pytest.fixture
def stays_quiet(sandbox, programs, mpi, each_rung):
    def run(settings, size, source, *arguments):
        command = mpi.launch(size, programs.build(source, mpi), *arguments)
        job = sandbox.watch(command, settings)
        expect_healthy(job, size)
        assert job.stdout.endswith("finished\n")
    return run


def busy_loop(seconds):
    """A serial program."""
    return ["/usr/bin/python3", "-c", "import time\n"
            f"end = time.time() + {seconds}\nwhile time.time() < end: pass"]


@pytest.mark.quick_on("openmpi")
def test_collectives_past_the_default_threshold(stays_quiet):
    stays_quiet({}, 4, "collectives.c", 13.5)


@pytest.mark.full
def test_nothing_but_collectives(stays_quiet, pace):
    stays_quiet(pace.quiet, 4, "collectives.c", pace.seconds)


@pytest.mark.quick_on("openmpi")
def test_one_rank_computes_while_the_rest_wait(stays_quiet, pace):
    stays_quiet(pace.blocked, 3, "serial_phase.c", pace.seconds)


@pytest.mark.quick_on("mpich")
def test_one_rank_waits_for_its_child(stays_quiet, pace):
    stays_quiet(pace.blocked, 3, "serial_phase.c", "--",
                *busy_loop(pace.seconds))


@pytest.mark.quick_on("openmpi")
def test_a_thread_works_while_main_threads_wait(stays_quiet, pace):
    stays_quiet(pace.blocked, 2, "working_thread.c", pace.seconds)


def test_one_long_strided_transfer(stays_quiet, pace):
    # The receive buffer grows with the call's length.
    stays_quiet(pace.blocked, 2, "long_transfer.c", min(pace.seconds, 20))


@pytest.mark.full
def test_one_long_transfer_at_low_addresses(sandbox, programs, mpi, pace):
    """Its odd pointers lie where counters could, and must not pass for them."""
    program = programs.build("long_transfer.c", mpi, ["-fno-pie", "-no-pie"])
    job = sandbox.watch(mpi.launch(2, program, min(pace.seconds, 20)),
                        pace.blocked, env={"MALLOC_MMAP_MAX_": 0})
    expect_healthy(job, 2)


def test_one_long_reduction_that_computes(stays_quiet, pace):
    stays_quiet(pace.blocked, 2, "slow_reduction.c", pace.seconds)


@pytest.mark.full
def test_one_long_reduction_that_sleeps(stays_quiet, pace):
    stays_quiet(pace.blocked, 2, "slow_reduction.c", pace.seconds, "asleep")


def test_one_long_collective_write(stays_quiet, pace):
    stays_quiet(pace.blocked, 2, "long_write.c", pace.seconds)


@pytest.mark.quick_on("mpich")
def test_master_with_mostly_idle_workers(stays_quiet, pace):
    stays_quiet(pace.quiet, 6, "task_farm.c", pace.seconds)


@pytest.mark.quick_on("openmpi")
def test_nonblocking_calls_only(stays_quiet, pace):
    stays_quiet(pace.quiet, 4, "polling.c", pace.seconds)


@pytest.mark.quick_on("mpich")
def test_runtime_that_handles_sigsegv(stays_quiet, pace):
    stays_quiet(pace.quiet, 2, "write_barrier.c", pace.seconds)


def test_commands_without_ranks(sandbox, pace):
    jobs = [sandbox.watch(command, pace.quiet)
            for command in (["sleep", pace.seconds], busy_loop(pace.seconds))]
    for job in jobs:
        assert job.wait(pace.patience) == 0
        assert job.report["incidents"] == []
        assert job.report["worlds"] == []
