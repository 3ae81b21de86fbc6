"""Checkpoints: evidence in a hang, the history, and a job that ends on one."""
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from harness.pace import EAGER
from harness.process import wait_until
from harness.verdict import HUNG_STATUS, all_ranks, expect_healthy

HALF = 32768
QUIET = EAGER | {"detect.quiet_after": "2s"}


@pytest.fixture
def saver(programs, mpi):
    program = programs.build("saver.c", mpi)
    return lambda *arguments, size=2: mpi.launch(size, program, *arguments)


def partial_files(incident, directory):
    return {str(Path(file["path"]).relative_to(directory)):
            (file["bytes"], file["ranks"])
            for file in incident["checkpoint"]["partial"]}


def history(report, directory):
    return [(str(Path(each["pattern"]).relative_to(directory)), each["files"],
             each["bytes"]) for each in report["checkpoints"]]


def hung(job, timeout=60):
    assert job.wait(timeout) == HUNG_STATUS
    return job.incident


def build_hdf5(programs, mpi):
    flags = subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", f"hdf5-{mpi.name}"], text=True)
    return programs.build("hdf5_checkpoint.c", mpi, flags.split())


@pytest.mark.quick_on("openmpi")
@pytest.mark.parametrize("size", [4, pytest.param(32, marks=pytest.mark.full)])
def test_hang_among_hdf5_files(sandbox, programs, mpi, size):
    job = sandbox.watch(mpi.launch(size, build_hdf5(programs, mpi)),
                        {"detect.blocked_after": f"{1 + size // 8}s"}, "kill")
    incident = hung(job, 120)
    facts = incident["checkpoint"]
    assert incident["kind"] == "collective_mismatch"
    names = [f"checkpoint.chkpt.tmp.it_300.file_{rank}.h5"
             for rank in range(size)]
    assert partial_files(incident, sandbox.directory) == {
        name: ((sandbox.directory / name).stat().st_size, str(rank))
        for rank, name in enumerate(names)}
    assert [file["ranks_inferred"] for file in facts["partial"]] == [
        False] * (size - 1) + [True]
    assert facts["last_complete"] == str(
        sandbox.directory / "checkpoint.chkpt.it_200.file_0.h5")
    assert facts["storage_answers"] is True
    assert [each[:2] for each in history(job.report, sandbox.directory)] == [
        (f"checkpoint.chkpt.it_{n}.file_*.h5", size) for n in (100, 200)]
    text = " ".join(job.stderr.split())
    assert f"Checkpoint: {size} partial files (" in text
    assert ("not growing. Storage answers. Last complete: "
            "checkpoint.chkpt.it_200.file_*.h5, ") in text
    assert names[1] in sandbox.jobpulse("show", "last", "--full").stdout


@pytest.mark.quick_on("mpich")
def test_hang_in_one_parallel_hdf5_file(sandbox, programs, mpi):
    job = sandbox.watch(mpi.launch(3, build_hdf5(programs, mpi), "parallel"),
                        EAGER, "kill")
    facts = hung(job)["checkpoint"]
    [file] = facts["partial"]
    assert Path(file["path"]).name == "checkpoint.chkpt.tmp.it_300.file_0.h5"
    assert file["ranks"] == all_ranks(3)
    assert facts["last_complete"].endswith("chkpt.it_200.file_0.h5")


@pytest.mark.quick_on("openmpi")
def test_one_rank_closes_a_shared_file_early(sandbox, saver):
    job = sandbox.watch(saver("shared", "hang", size=3), EAGER, "kill")
    incident = hung(job)
    assert incident["kind"] == "collective_mismatch"
    assert incident["culprit_ranks"] == "1"
    [(name, (size, ranks))] = partial_files(incident,
                                            sandbox.directory).items()
    assert (name, size) == ("ckpt_300.dat", 3 * HALF)
    assert ranks in ("0-2", "0,2")  # ROMIO closes before it waits
    assert history(job.report, sandbox.directory) == [
        (f"ckpt_{n}.dat", 1, 3 * HALF) for n in (100, 200)]


@pytest.mark.quick_on("mpich")
@pytest.mark.parametrize("style, partial, complete", [
    ("directory", "step_3.tmp/shard{}.bin", "step_2"),
    ("in_place", "restart.b.{}", "restart.a.0")])
def test_hang_leaves_files_untouched(sandbox, saver, style, partial, complete):
    work = sandbox.write("restart/x.tmp/old.ckpt.tmp", "stale").parent
    below = sandbox.write(work / "inputs/mesh.chk", "mesh")
    old = [work / "old.ckpt.tmp", below, below.parent]
    for path in old:
        os.utime(path, (1000, 2000))
    job = sandbox.watch(saver(style, "hang"), EAGER, "kill", cwd=work)
    job.wait_for_stdout("hanging")
    files = [work / partial.format(rank) for rank in range(2)]
    before = [path.stat() for path in files]
    incident = hung(job)
    assert partial_files(incident, work) == {
        partial.format(rank): (HALF, str(rank)) for rank in range(2)}
    assert incident["checkpoint"]["last_complete"] == str(work / complete)
    assert [(s.st_atime_ns, s.st_ctime_ns) for s in before] == [
        (p.stat().st_atime_ns, p.stat().st_ctime_ns) for p in files]
    assert all(path.stat().st_atime == 1000 for path in old)
    assert all(path.read_bytes() == bytes(HALF) for path in files)


def test_short_job_ends_half_way(sandbox, saver):
    job = sandbox.watch(saver("renamed", "quit"), on_hang="kill")
    assert job.wait() == 0
    incident = job.incident
    assert incident["kind"] == "checkpoint_incomplete"
    assert incident["culprit_ranks"] == "0-1"
    assert partial_files(incident, sandbox.directory) == {
        "state.tmp.0": (HALF, "0"), "state.tmp.1": (HALF, "1")}
    assert f"restart from {sandbox.directory}/state.*" in incident["next_step"]
    assert "checkpoint incomplete" in job.stderr
    assert "hung" not in job.stderr
    expected = [("state.*", 2, 4 * HALF)] * 2
    assert history(job.report, sandbox.directory) == expected
    stored = sandbox.jobpulse("show", "last", "--json", "-").stdout
    assert history(json.loads(stored), sandbox.directory) == expected
    assert "2 checkpoints, last state.*" in sandbox.jobpulse(
        "show", "last").stdout


@pytest.mark.quick_on("openmpi")
def test_job_is_ended_while_it_writes_in_place(sandbox, saver):
    job = sandbox.watch(saver("in_place", "linger", 60))
    job.wait_for_stdout("lingering")
    growing = sandbox.directory / "restart.b.0"
    wait_until(lambda: growing.stat().st_size > HALF + 15, "some writes", 30)
    job.popen.send_signal(signal.SIGTERM)
    incident = job.incident
    assert incident["kind"] == "checkpoint_incomplete"
    assert incident["culprit_ranks"] == "0-1"
    assert incident["checkpoint"]["last_complete"].endswith("/restart.a.0")


@pytest.mark.quick_on("mpich")
@pytest.mark.parametrize("fate, kind", [
    ("fill_hang", "deadlock"),
    ("fill", "checkpoint_incomplete")])
def test_disk_fills(disk, sandbox, saver, fate, kind):
    disk.fill(leave=1 << 20)
    job = sandbox.watch(saver("renamed", fate), EAGER, "kill", cwd=disk.path)
    incident = job.incident
    assert incident["kind"] == kind
    assert incident["checkpoint"]["obstacle"] == "disk_full"
    assert incident["checkpoint"]["last_complete"] == f"{disk.path}/state.0"
    assert "the disk is full" in " ".join(job.stderr.split())


@pytest.mark.quick_on("mpich")
def test_size_limit_is_hit_in_place(sandbox, programs, mpi):
    limit = 16 << 20  # MPI's shared memory must fit
    job = sandbox.watch(mpi.launch(2, "prlimit", f"--fsize={limit}",
                                   programs.build("saver.c", mpi), "in_place",
                                   "fill"))
    incident = job.incident
    assert incident["kind"] == "checkpoint_incomplete"
    assert incident["checkpoint"]["obstacle"] == "size_limit"
    assert partial_files(incident, sandbox.directory) == {
        "restart.b.0": (limit, "0"), "restart.b.1": (limit, "1")}


@pytest.mark.quick_on("openmpi")
@pytest.mark.usefixtures("each_rung")
def test_trickling_checkpoint_is_healthy(sandbox, saver):
    job = sandbox.watch(saver("renamed", "trickle", 6), QUIET)
    expect_healthy(job, 2)
    assert len(job.report["checkpoints"]) == 3
    assert job.report["checkpoints"][-1]["seconds"] > 5


@pytest.mark.full
@pytest.mark.usefixtures("each_rung")
def test_leftover_temporary_files_are_healthy(sandbox, saver):
    expect_healthy(sandbox.watch(saver("renamed", "scratch", 4), QUIET), 2)


@pytest.mark.full
@pytest.mark.usefixtures("each_rung")
def test_slow_reading_is_healthy(sandbox, programs, mpi):
    sandbox.write("flag", "wait")
    command = mpi.launch(2, programs.build("chatter.c", mpi), 6)
    expect_healthy(sandbox.watch(command, QUIET), 2)


@pytest.mark.quick_on("openmpi")
def test_logging_holds_off_no_verdict(sandbox, programs, mpi):
    sandbox.write("flag", "wait")
    job = sandbox.watch(mpi.launch(2, programs.build("chatter.c", mpi)), QUIET,
                        "kill-suspected")
    incident = hung(job, 30)
    assert incident["kind"] == "deadlock"
    assert partial_files(incident, sandbox.directory) == {
        "field.dat": (8192, "0-1")}
    assert incident["checkpoint"]["last_complete"] is None


@pytest.mark.quick_on("mpich")
def test_names_are_configurable(sandbox, saver):
    sandbox.write(sandbox.config_home / "jobpulse/jobpulse.yaml",
                  'checkpoint:\n  names:\n    - "*.sav"\n    - "*.A.*"\n')
    job = sandbox.watch(saver("in_place", "none"))
    assert history(job.report, sandbox.directory) == [
        ("restart.a.*", 2, 4 * HALF)]
