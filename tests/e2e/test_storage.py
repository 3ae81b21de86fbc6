"""Ranks that are blocked in file I/O, on file systems of the tests' own."""
import fcntl
import os
import signal
import time
from pathlib import Path

import pytest

from harness import tree
from harness.process import wait_until
from harness.verdict import (HUNG_STATUS, expect_healthy, expect_stack,
                             frames_of)

SETTINGS = {"detect.io_after": "2s", "detect.blocked_after": "2s",
            "agent.interval": "500ms"}
RESOLVED = r"io stall resolved"


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.full)


def start(sandbox, programs, mpi, how, directory, size=3, compute=0,
          on_hang=None, settings=None):
    """Returns once rank 1 has its file open. go() lets it use the file."""
    command = mpi.launch(size, programs.build("file_call.c", mpi), how,
                         directory, sandbox.directory / "go", compute)
    job = sandbox.watch(command, SETTINGS | (settings or {}), on_hang)
    job.wait_for_stdout("^ready")
    return job


def go(sandbox):
    sandbox.write("go", "")


def stall_until_reported(sandbox, job, mount):
    """Returns the incident of a job that ends well once mount is thawed."""
    mount.freeze()
    go(sandbox)
    job.wait_for_stderr("^Next: ", 30)
    mount.thaw()
    assert job.wait() == 0
    return job.incident


def expect_stall(incident, certainty, **facts):
    assert incident["kind"] == "io_stall"
    assert incident["certainty"] == certainty
    assert incident["culprit_ranks"] == "1"
    [stall] = incident["io"]["stalls"]
    assert stall["ranks"] == "1"
    assert {name: stall[name] for name in facts} == facts
    return stall


def blocked_on(mount):
    return dict(mount=str(mount.path), file_system=mount.type,
                source=mount.source, storage="blocks")


def workers(job):
    def is_worker(pid):
        try:
            return Path(f"/proc/{pid}/comm").read_text() == "jobpulse-worker\n"
        except OSError:
            return False
    return list(filter(is_worker, tree.descendants(job.pid)))


@pytest.mark.quick_on("mpich")
def test_frozen_disk_and_kill(sandbox, programs, mpi, user, disk):
    job = start(sandbox, programs, mpi, "write", disk.path, on_hang="kill")
    disk.freeze()
    go(sandbox)
    assert job.wait(30) == HUNG_STATUS
    stall = expect_stall(job.incident, "confirmed", system_call="write",
                         file=f"{disk.path}/state", **blocked_on(disk))
    expect_stack(job.incident, "1", "file_call.c", ("save", "= write(fd"))
    assert stall["wchan"]
    assert ("vfs_write" in stall["kernel_stack"]) == (user == "root")
    for words in (f"{disk.path}/state", "ext4", "In the kernel: ",
                  "outlast SIGKILL"):
        assert words in job.stderr
    assert sorted(os.listdir(disk.path)) == ["lost+found", "state"]


@pytest.mark.quick_on("openmpi")
def test_silent_server_leaves_agent_responsive(sandbox, programs, mpi, fuse):
    job = start(sandbox, programs, mpi, "write", fuse.path)
    fuse.freeze()
    go(sandbox)
    job.wait_for_stderr("^Next: ", 30)
    first = workers(job)
    time.sleep(2)
    assert 1 <= len(first) <= 3
    assert sorted(workers(job)) == sorted(first)
    fuse.thaw()
    assert job.wait() == 0
    stall = expect_stall(job.incident, "confirmed", system_call="write",
                         file=f"{fuse.path}/state", **blocked_on(fuse))
    assert job.incident["stalled_seconds"] >= stall["blocked_seconds"] + 1


@pytest.mark.quick_on("openmpi")
@pytest.mark.parametrize("kind, how, calls, name", [
    ("fuse", "stat", {"newfstatat", "stat", "statx"}, "missing"),
    ("disk", "fault", {None}, "state"),
    slow("fuse", "fault", {None}, "state"),
    slow("fuse", "close", {"close"}, None),
    slow("fuse", "fsync", {"fsync"}, "state"),
    slow("disk", "rename", {"rename", "renameat", "renameat2"}, "state"),
    slow("disk", "thread", {"write"}, "state"),
    slow("disk", "mpi-io", {"write", "pwrite64", "pwritev"}, "state"),
])
def test_ways_to_block(sandbox, programs, mpi, request, kind, how, calls,
                       name):
    mount = request.getfixturevalue(kind)
    job = start(sandbox, programs, mpi, how, mount.path)
    stall = expect_stall(stall_until_reported(sandbox, job, mount),
                         "confirmed", file=name and f"{mount.path}/{name}",
                         **blocked_on(mount))
    assert stall["system_call"] in calls


@pytest.mark.quick_on("mpich")
def test_path_through_link_while_others_compute(sandbox, programs, mpi, disk):
    (sandbox.directory / "link").symlink_to(disk.path)
    job = start(sandbox, programs, mpi, "link", sandbox.directory, size=4,
                compute=600)
    disk.freeze()
    go(sandbox)
    job.wait_for_stderr("^Next: ", 20)
    disk.thaw()
    os.kill(job.pid, signal.SIGTERM)
    expect_stall(job.incident, "suspected", system_call="openat",
                 file=f"{disk.path}/new", **blocked_on(disk))


@pytest.mark.full
def test_blocked_child(sandbox, programs, mpi, disk):
    job = start(sandbox, programs, mpi, "child", disk.path)
    expect_stall(stall_until_reported(sandbox, job, disk), "suspected",
                 child="mkdir", file=f"{disk.path}/made", **blocked_on(disk))


@pytest.mark.quick_on("mpich")
@pytest.mark.parametrize("kind", ["posix", "flock", slow("ofd")])
def test_lock_held_across_barrier(sandbox, programs, mpi, kind):
    go(sandbox)
    job = start(sandbox, programs, mpi, kind, sandbox.directory,
                on_hang="kill")
    assert job.wait(30) == HUNG_STATUS
    stall = expect_stall(job.incident, "confirmed", storage="answers",
                         file=f"{sandbox.directory}/state")
    assert (stall["lock"]["kind"], stall["lock"]["holder_rank"]) == (kind, 0)
    assert "a lock that rank 0 holds" in job.incident["summary"]


@pytest.mark.full
def test_lock_held_outside_the_job(sandbox, programs, mpi):
    with sandbox.write("state", "").open("w") as held:
        fcntl.lockf(held, fcntl.LOCK_EX)
        go(sandbox)
        job = start(sandbox, programs, mpi, "wait", sandbox.directory,
                    on_hang="kill-suspected")
        assert job.wait(30) == HUNG_STATUS
    lock = expect_stall(job.incident, "suspected")["lock"]
    assert (lock["holder_rank"], lock["holder_pid"]) == (None, os.getpid())


@pytest.mark.quick_on("mpich")
@pytest.mark.usefixtures("each_rung")
def test_holder_that_writes_is_no_alarm(sandbox, programs, mpi):
    go(sandbox)
    expect_healthy(start(sandbox, programs, mpi, "turns", sandbox.directory,
                         compute=4), 3)


@pytest.mark.full
def test_silent_server_and_kill(sandbox, programs, mpi, fuse):
    job = start(sandbox, programs, mpi, "write", fuse.path, on_hang="kill")
    fuse.freeze()
    go(sandbox)
    assert job.wait(30) == HUNG_STATUS
    expect_stall(job.incident, "confirmed", **blocked_on(fuse))


@pytest.mark.quick_on("openmpi")
@pytest.mark.parametrize("call", ["fsync", slow("write")])
@pytest.mark.usefixtures("each_rung")
def test_slow_call_is_no_alarm(sandbox, programs, mpi, fuse, call):
    job = start(sandbox, programs, mpi, call, fuse.path)
    fuse.slow(call)
    go(sandbox)
    time.sleep(5)
    assert "finished" not in job.stdout
    fuse.thaw()
    expect_healthy(job, 3)


@pytest.mark.full
def test_endless_fsync_is_suspected(sandbox, programs, mpi, fuse):
    job = start(sandbox, programs, mpi, "fsync", fuse.path,
                settings={"detect.quiet_after": "4s"})
    fuse.slow("fsync")
    go(sandbox)
    job.wait_for_stderr("Storage answers", 30)
    fuse.thaw()
    expect_stall(job.incident, "suspected", storage="answers")


@pytest.mark.full
def test_fifo_is_not_storage(sandbox, programs, mpi):
    go(sandbox)
    job = start(sandbox, programs, mpi, "fifo", sandbox.directory,
                on_hang="kill-suspected",
                settings={"detect.quiet_after": "3s"})
    assert job.incident["kind"] == "rank_stuck"
    assert {g["state"] for g in job.incident["groups"]} == {"waiting",
                                                            "sleeping"}


@pytest.fixture
def freezer(sandbox):
    """A cgroup of the test's own, and a function that freezes or thaws it."""
    for top, switch, words in (
            ("/sys/fs/cgroup/freezer", "freezer.state", ("THAWED", "FROZEN")),
            ("/sys/fs/cgroup", "cgroup.freeze", ("0", "1"))):
        if os.access(f"{top}/cgroup.procs", os.W_OK):
            break
    else:
        pytest.skip("needs to make a cgroup")
    group = Path(top, f"jobpulse-test-{os.getpid()}")
    group.mkdir()

    def freeze(frozen):
        (group / switch).write_text(words[frozen])
    yield group, freeze
    freeze(False)
    tree.kill_descendants()
    group.rmdir()


@pytest.mark.full
def test_frozen_cgroup_is_a_pause(sandbox, programs, mpi, freezer):
    group, freeze = freezer
    job = start(sandbox, programs, mpi, "write", sandbox.directory,
                settings={"detect.quiet_after": "2s"})
    (group / "cgroup.procs").write_text(str(job.rank_pid(1)))
    freeze(True)
    go(sandbox)
    time.sleep(5)
    assert "finished" not in job.stdout
    freeze(False)
    expect_healthy(job, 3)


def freeze_in_write(disk, pid):
    """Thaws the disk again if the process runs into it with another call."""
    def kernel_stack():
        stack = Path(f"/proc/{pid}/stack").read_text()
        return "percpu_" in stack and stack

    disk.freeze()
    if "vfs_write" in wait_until(kernel_stack, "the writer to block"):
        return True
    disk.thaw()
    return False


@pytest.mark.mpis("openmpi")
def test_lammps_restart_frozen_and_thawed(sandbox, programs, mpi, disk):
    job = sandbox.watch(
        mpi.launch(2, "lmp", "-in", programs.build("restarts.lammps"),
                   "-var", "directory", disk.path, "-log", "none"), SETTINGS)
    job.wait_for_stdout(r"^ *40 ")
    writer = job.rank_pid(0)
    job.wait_for(lambda: freeze_in_write(disk, writer), "a freeze in a write")
    job.wait_for_stderr("^Next: ", 30)
    disk.thaw()
    job.wait_for_stderr(RESOLVED, 30)
    os.kill(job.pid, signal.SIGTERM)
    [incident] = [i for i in job.report["incidents"]
                  if i["kind"] == "io_stall"]
    assert incident["certainty"] == "confirmed"
    assert incident["culprit_ranks"] == "0"
    assert incident["resolved"] is not None
    [stall] = incident["io"]["stalls"]
    assert stall["system_call"] == "write"
    assert stall["file"].endswith(".restart")
    assert any("WriteRestart::write" in (frame["function"] or "")
               for frame in frames_of(incident, "0"))
    assert "WriteRestart" in job.stderr
