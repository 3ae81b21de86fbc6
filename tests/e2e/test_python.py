"""PyTorch jobs under torchrun, and Python lines through py-spy."""
import os
import shutil
from pathlib import Path

import pytest

from harness.programs import line_of
from harness.verdict import (expect_hang, expect_healthy, expect_stack,
                             frames_of)

REPOSITORY = Path(__file__).resolve().parents[2]
PYTHON = os.environ.get("JOBPULSE_TORCH_PYTHON", "/usr/bin/python3")
SOURCE = "train.py"
GLOO = {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "2"}
SHORT = {"detect.blocked_after": "2s", "detect.quiet_after": "3s"}
full = pytest.mark.full


@pytest.fixture(scope="module")
def py_spy(stage):
    """A copy that every user can run, which the checkout may not be."""
    source = REPOSITORY / os.environ.get("JOBPULSE_PY_SPY", "build-py-spy")
    if not (source / "bin" / "py-spy").exists():
        pytest.skip(f"there is no py-spy in {source}: ./dev test installs it "
                    "if micromamba is on the PATH")
    return shutil.copy(source / "bin" / "py-spy", stage)


@pytest.fixture
def torchrun(programs, private_network):
    """Makes a command line. Its store listens on all addresses."""
    def launch(size, *arguments, options=()):
        # Torchrun 1.13 fails on Python 3.11 unless some output is redirected.
        return [PYTHON, "-m", "torch.distributed.run", "--redirects=0:1",
                "--tee=0:1", "--monitor_interval=0.1",
                "--master_addr=127.0.0.1", f"--nproc_per_node={size}",
                *options, programs.build(SOURCE), *arguments]
    return launch


@pytest.fixture
def watch(sandbox, py_spy):
    def start(command, settings=None):
        settings = SHORT | {"agent.py_spy": py_spy} | (settings or {})
        return sandbox.watch(command, settings, "kill-suspected", env=GLOO)
    return start


@pytest.mark.parametrize("fault, text, workers, user", [
    ("lock", "lock.acquire", "fork", "ordinary"),
    pytest.param("lock", "lock.acquire", "spawn", "root", marks=full),
    pytest.param("queue", ".get()", "forkserver", "ordinary", marks=full),
    pytest.param("sleep", "sleep(1000)", "fork", "root", marks=full)])
def test_a_rank_blocks_in_place_of_an_all_reduce(watch, torchrun, fault, text,
                                                 workers):
    job = watch(torchrun(2, "--fault", fault, "--workers", workers))
    incident = expect_hang(
        job, "rank_stuck", "suspected", "1",
        {"0": ("waiting", "all_reduce"), "1": ("sleeping", None)})
    expect_stack(incident, "1", SOURCE, ("stray", text),
                 ("train", "before the vote"))
    expect_stack(incident, "0", SOURCE, ("train", "dist.all_reduce"))
    assert "<module> > train" in job.stderr
    assert f"{SOURCE}:{line_of(SOURCE, text)}" in job.stderr


@full
@pytest.mark.parametrize("before, user", [("all_reduce", "root"),
                                          ("backward", "ordinary")])
def test_a_rank_enters_another_collective(watch, torchrun, before):
    job = watch(torchrun(3, "--fault", "broadcast", "--before", before,
                         "--workers", "fork"), {"detect.quiet_after": "5m"})
    incident = expect_hang(
        job, "collective_mismatch", "confirmed", "1",
        {"0,2": ("waiting", before), "1": ("waiting", "broadcast")})
    expect_stack(incident, "1", SOURCE, ("stray", "dist.broadcast"))


@full
def test_without_py_spy(watch, torchrun):
    job = watch(torchrun(2, "--fault", "lock"), {"agent.py_spy": "py-spy"})
    expect_hang(job, "rank_stuck", "suspected", "1",
                {"0": ("waiting", "Work.wait"), "1": ("sleeping", None)})
    assert job.stderr.count("Install py-spy") == 1


@full
def test_two_launchers_that_are_ranks_themselves(watch, torchrun):
    """As under srun, with a task on each node."""
    command = torchrun(1, "--fault", "lock", options=["--nnodes=2"])
    job = watch(["mpiexec.mpich", "-iface", "lo", "-n", "2", "sh", "-c",
                 'PET_NODE_RANK=$PMI_RANK exec "$@"', "sh", *command])
    incident = expect_hang(
        job, "rank_stuck", "suspected", "1",
        {"0": ("waiting", "all_reduce"), "1": ("sleeping", None)})
    assert incident["world"] == "torch.127.0.0.1:29500.0"


@full
@pytest.mark.parametrize("user", ["root", "ordinary"])
def test_an_exception_and_a_restart(watch, torchrun):
    job = watch(torchrun(3, "--fault", "raise", "--seconds", "2",
                         options=["--max_restarts=1"]))
    assert job.wait() == 0
    first, second = (world["world"] for world in job.report["worlds"])
    assert first.removesuffix(".0") == second.removesuffix(".1")
    assert job.incident["world"] == first
    assert job.incident["kind"] == "crash"
    assert job.incident["culprit_ranks"] == "1"
    assert "MPI" not in job.incident["summary"]


@pytest.mark.parametrize("arguments", [
    "--workers fork --seconds 4",
    pytest.param("--workers spawn --seconds 8", marks=full),
    pytest.param("--workers forkserver --seconds 8 --nap 1.2", marks=full)])
def test_a_training_loop_is_healthy(watch, torchrun, arguments):
    expect_healthy(watch(torchrun(2, *arguments.split())), 2)


@full
def test_a_training_loop_is_healthy_without_perf_events(watch, torchrun):
    job = watch(torchrun(2, "--seconds", "10"), {"agent.perf_events": "false"})
    expect_healthy(job, 2, rung="proc")


@full
def test_a_busy_loader_is_work(watch, torchrun):
    job = watch(torchrun(2, "--workers", "fork", "--slow-sample", "7"),
                {"detect.quiet_after": "5m"})
    expect_healthy(job, 2)


@full
@pytest.mark.mpis("openmpi")  # Debian builds mpi4py for no other
def test_lines_of_mpi4py(watch, programs, mpi):
    source = "exception.py"
    job = watch(mpi.launch(3, "/usr/bin/python3", programs.build(source)),
                {"detect.blocked_after": "1s", "detect.quiet_after": "5m"})
    incident = expect_hang(
        job, "collective_mismatch", "confirmed", "2",
        {"2": ("waiting", "MPI_Finalize"),
         "0-1": ("waiting", "MPI_Allreduce")})
    expect_stack(incident, "0-1", source, ("<module>", "world.Allreduce"))
    assert frames_of(incident, "0-1")[-1]["python"]
    assert "py-spy" not in job.stderr
