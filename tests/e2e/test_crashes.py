"""The first rank to fail is named, and ends on purpose raise no alarm."""
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from harness import tree
from harness.deaths import RECOVERING, endings, expect_failure, expect_quiet
from harness.kernel import OLDER_KERNEL
from harness.mpi import MPIS
from harness.pace import EAGER
from harness.process import wait_until
from harness.report import parse_report
from harness.verdict import expect_hang, expect_stack, frames_of

NEVER = 1000  # seconds until the mishap
OPEN_MPI = MPIS["openmpi"]

both_users = pytest.mark.parametrize("user", ["root", "ordinary"])


def as_root_on(*names):
    """Stacks need root. The test takes the MPI as `any_mpi`."""
    return pytest.mark.parametrize("any_mpi, user", [
        pytest.param(MPIS[name], "root", id=name) for name in names or MPIS])


@pytest.fixture
def mishap(sandbox, programs):
    """Starts a job in which those ranks meet with a mishap."""
    def start(mpi, what, ranks, seconds=0, size=4, wrapper=(), **options):
        library = programs.build("striping.c", flags=["-shared", "-fPIC"])
        program = programs.build("mishap.c", mpi)
        return sandbox.watch(
            mpi.launch(size, *wrapper, program, what, ranks, seconds, library),
            **options)
    return start


def check_fault_in_library(job, user, culprit, others):
    incident = expect_failure(job, "crash", culprit, "fault", "SIGFPE")
    assert job.status == job.report["job"]["exit_code"] != 0
    assert endings(incident) == {culprit: "SIGFPE", others: "bystander"}
    assert {group["state"] for group in incident["groups"]} == {"gone"}
    assert incident["context"]["executable"].endswith("/mishap")
    assert "are bystanders" in job.stderr
    if user != "root":
        assert frames_of(incident, culprit) == []
        assert "--probe on" in " ".join(incident["notes"])
        return
    assert frames_of(incident, culprit)[0]["module"] == "libstriping.so"
    assert "stripe_of (libstriping.so, striping.c:6)" in incident["summary"]
    expect_stack(incident, culprit, "mishap.c",
                 ("place_block", "stripe_of(4096"),
                 ("suffer", "place_block(library)"))


@both_users
@pytest.mark.parametrize("name", MPIS)
def test_fault_in_a_library_just_loaded(mishap, name, user):
    job = mishap(MPIS[name], "divide", 2, 0.3, on_hang="kill")
    check_fault_in_library(job, user, "2", "0-1,3")


@pytest.mark.full
def test_fault_among_64_ranks(mishap, mpi, user):
    job = mishap(mpi, "divide", 34, size=64)
    job.wait(600)
    check_fault_in_library(job, user, "34", "0-33,35-63")


@pytest.mark.quick_on("mpich")
def test_fault_before_mpi_init(mishap, mpi, user):
    job = mishap(mpi, "segv", 1, -0.2)
    incident = expect_failure(job, "crash", "1", "fault", "SIGSEGV")
    if user == "root":
        expect_stack(incident, "1", "mishap.c", ("update_cell", "*nowhere = 1"))


@as_root_on("mpich")
def test_same_fault_has_the_same_signature(mishap, any_mpi):
    def signature(what, rank, size):
        return mishap(any_mpi, what, rank, size=size).incident["signature"]
    first = signature("segv", 0, 2)
    assert signature("segv", 2, 3) == first != signature("divide", 0, 2)


@as_root_on("openmpi")
def test_ranks_that_crash_alike_are_one_group(mishap, any_mpi):
    job = mishap(any_mpi, "segv", "1-2")
    incident = expect_failure(job, "crash", "1-2", "fault", "SIGSEGV")
    assert endings(incident) == {"1-2": "SIGSEGV", "0,3": "bystander"}


@as_root_on("mpich")
def test_handler_that_aborts_under_a_wrapper(mishap, any_mpi):
    job = mishap(any_mpi, "handler-aborts", 3,
                 wrapper=["sh", "-c", '"$@"; exit', "sh"])
    incident = expect_failure(job, "crash", "3", "fault", "SIGSEGV")
    expect_stack(incident, "3", "mishap.c", ("update_cell", "*nowhere = 1"),
                 ("suffer", "update_cell();"))


@as_root_on("openmpi")
def test_trapped_division_in_fortran(sandbox, programs, any_mpi):
    program = programs.build("density.f90", any_mpi, ["-ffpe-trap=zero"])
    job = sandbox.watch(any_mpi.launch(3, program))
    incident = expect_failure(job, "crash", "1", "fault", "SIGFPE")
    assert "floating-point division by zero" in incident["summary"]
    assert "density.f90:" in incident["summary"]


@as_root_on()
def test_mpi_abort(mishap, any_mpi):
    job = mishap(any_mpi, "abort", 1)
    incident = expect_failure(job, "crash", "1", "abort")
    assert "called MPI_Abort" in incident["summary"]
    expect_stack(incident, "1", "mishap.c", ("suffer", "MPI_Abort("))


def test_exit_with_an_error(mishap, mpi):
    incident = expect_failure(mishap(mpi, "exit", 3), "crash", "3", "exit")
    assert incident["exit_code"] == 3


@as_root_on()
def test_exit_without_finalize(mishap, any_mpi):
    job = mishap(any_mpi, "leave", 1)
    assert expect_failure(job, "rank_lost", "1", "exit")["exit_code"] == 0


@as_root_on("mpich")
@pytest.mark.parametrize("prefix", [(), OLDER_KERNEL], ids=["own", "older"])
def test_exit_from_another_thread(mishap, any_mpi, prefix):
    job = mishap(any_mpi, "thread-leaves", 1, prefix=prefix)
    incident = expect_failure(job, "rank_lost", "1", "exit")
    assert "give_up" in [each["function"] for each in frames_of(incident, "1")]


@pytest.mark.parametrize("name, user", [("openmpi", "ordinary"),
                                        ("mpich", "root")])
def test_rank_killed_from_outside(mishap, name):
    job = mishap(MPIS[name], "segv", 0, NEVER)
    job.wait_for_stdout("running")
    os.kill(job.rank_pid(2), signal.SIGKILL)
    expect_failure(job, "rank_lost", "2", "kill", "SIGKILL")


@pytest.fixture
def small_cgroup():
    """The file through which a process joins a cgroup with little memory."""
    if os.getuid() != 0:
        pytest.skip("making a cgroup needs root")
    parent, limits = Path("/sys/fs/cgroup"), ["memory.max", "memory.swap.max"]
    if (parent / "memory").is_dir():
        own = Path("/proc/self/cgroup").read_text().split(":memory:/")[1]
        parent = parent / "memory" / own.split("\n")[0]
        limits = ["memory.limit_in_bytes", "memory.memsw.limit_in_bytes"]
    group = Path(tempfile.mkdtemp(prefix="jobpulse-test-", dir=parent))
    group.chmod(0o755)
    for limit in limits:
        if (group / limit).exists():
            (group / limit).write_text("0" if ".swap." in limit else "100M")
    yield group / "cgroup.procs"
    tree.kill_descendants()
    wait_until(lambda: not (group / "cgroup.procs").read_text(), "the exits")
    group.rmdir()


@pytest.mark.quick_on("openmpi")
def test_kill_for_lack_of_memory(mishap, mpi, small_cgroup):
    job = mishap(mpi, "memory", 1, 1)
    small_cgroup.write_text(str(job.rank_pid(1)))
    expect_failure(job, "crash", "1", "memory", "SIGKILL")


@pytest.fixture
def recovering(sandbox, programs):
    """Starts ranks whose launcher lets the rest live when one dies."""
    def start(size, source, *arguments, **options):
        program = programs.build(source, OPEN_MPI)
        return sandbox.watch([*RECOVERING, "-n", size, program, *arguments],
                             EAGER, **options)
    return start


def test_rank_leaves_and_the_rest_wait(recovering):
    job = recovering(3, "mishap.c", "exit", 1, 0, on_hang="kill")
    incident = expect_hang(job, "rank_lost", "confirmed", "1", {
        "1": ("gone", None), "0,2": ("waiting", "MPI_Allreduce")})
    assert "exited with status 3" in incident["summary"]


@pytest.mark.parametrize("user", ["root"])
def test_survived_deaths_and_then_a_crash(sandbox, recovering):
    job = recovering(6, "attrition.c", 3, "crash", on_hang="kill")
    job.wait_for_stderr("crashed")
    assert job.status is None
    job.popen.terminate()
    incident = expect_failure(job, "crash", "2", "fault", "SIGSEGV")
    assert endings(incident) == {"0,4": None, "2": "SIGSEGV",
                                 "1,3,5": "ended earlier"}
    expect_stack(incident, "2", "attrition.c",
                 ("rebuild_ring", "*lost_partner = 0"))
    timeline = job.report["timeline"]
    assert [(event["ranks"], event["signal"]) for event in timeline] == [
        ("5", "SIGKILL"), ("3", "SIGKILL"), ("1", "SIGKILL")]
    job_id = job.report["job"]["id"]
    stored = sandbox.jobpulse("show", job_id, "--json", "-").stdout
    assert parse_report(stored)["timeline"] == timeline
    assert "died of SIGKILL" in sandbox.jobpulse("show", job_id).stdout


def test_survivors_that_finish_raise_no_alarm(recovering):
    report = recovering(6, "attrition.c", 1.5, "finish").report
    assert report["incidents"] == []
    assert [event["ranks"] for event in report["timeline"]] == ["5", "3", "1"]


def test_handler_that_blocks_after_a_fault(mishap, mpi, pace):
    job = mishap(mpi, "handler-blocks", 1, size=3, settings=pace.quiet,
                 on_hang="kill-suspected")
    job.wait(pace.patience)
    incident = job.incident
    assert (incident["kind"], incident["culprit_ranks"],
            incident["signal"]) == ("rank_stuck", "1", "SIGSEGV")
    assert "crash in disguise" in incident["summary"]
    assert "SIGSEGV in update_cell" in incident["notes"][0]


@as_root_on("mpich")
def test_hang_that_is_killed_stays_a_hang(mishap, any_mpi):
    job = mishap(any_mpi, "segv", 0, NEVER, size=3, settings=EAGER)
    job.wait_for_stdout("running")
    os.kill(job.rank_pid(1), signal.SIGSTOP)
    job.wait_for_stderr("is hung")
    os.kill(job.rank_pid(0), signal.SIGABRT)
    assert job.incident["kind"] == "rank_stuck"


def test_handled_faults_and_an_orderly_error(sandbox, programs, mpi):
    program = programs.build("guard_pages.c", mpi)
    job = sandbox.watch(mpi.launch(3, program, 0.7, 5))
    assert job.wait() == 5
    expect_quiet(job)


@pytest.mark.parametrize("how", [
    "launcher", "ranks", pytest.param("ctrl-c", marks=pytest.mark.full)])
def test_teardown_is_no_incident(sandbox, programs, mpi, how):
    program = programs.build("guard_pages.c", mpi)
    job = sandbox.watch(mpi.launch(4, program, NEVER, 0))
    job.wait_for_stdout("running")
    if how == "ctrl-c":
        os.killpg(job.pid, signal.SIGINT)
    elif how == "launcher":
        launcher = Path(shutil.which(mpi.launcher[0])).resolve().name
        os.kill(job.pid_of(launcher), signal.SIGTERM)
    else:
        # Or the launcher might answer the first signal before the last is sent.
        pids = [job.rank_pid(rank) for rank in range(4)]
        parent = int(Path(f"/proc/{pids[0]}/stat").read_text().split()[3])
        os.kill(parent, signal.SIGSTOP)
        for pid in pids:
            os.kill(pid, signal.SIGTERM)
        os.kill(parent, signal.SIGCONT)
    expect_quiet(job)


@both_users
def test_serial_program_that_crashes_is_no_incident(sandbox):
    job = sandbox.watch(["sh", "-c", "kill -SEGV $$"])
    assert job.wait() == -signal.SIGSEGV
    assert job.report["incidents"] == []


@pytest.mark.quick_on("mpich")
def test_task_that_finishes_early_is_no_incident(sandbox, mpi):
    script = 'test "$PMI_RANK$OMPI_COMM_WORLD_RANK" = 0 || sleep 1'
    expect_quiet(sandbox.watch(mpi.launch(3, "sh", "-c", script)))
