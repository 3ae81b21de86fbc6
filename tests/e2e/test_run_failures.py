"""Whatever happens to the watcher, the job runs on and `run` ends."""
import contextlib
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import tree
from harness.process import wait_until
from harness.report import parse_report

UNWATCHED = "the job runs on, but is no longer watched"
HELPERS = ["jobpulse-agent", "jobpulsed", "jobpulse-wait"]


def start_waiting(sandbox, **options):
    """A job that exits with 5 at the end of its input, or 6 at SIGUSR1."""
    script = "trap 'exit 6' USR1; echo $PPID; read line; echo done; exit 5"
    job = sandbox.watch(["sh", "-c", script], stdin=subprocess.PIPE, **options)
    pids = {name: job.pid_of(name) for name in HELPERS[:2]}
    pids["jobpulse-wait"] = int(job.wait_for_stdout(r"\d+\n")[0])
    return job, pids


@pytest.mark.parametrize("helper", HELPERS)
@pytest.mark.parametrize("status", [5, 6])
def test_a_helper_is_killed(sandbox, helper, status):
    job, pids = start_waiting(sandbox)
    assert Path(f"/proc/{pids[helper]}/comm").read_text() == f"{helper}\n"
    os.kill(pids[helper], signal.SIGKILL)
    job.wait_for_stderr(UNWATCHED)
    if status == 5:
        job.popen.stdin.close()
    else:
        os.kill(job.pid, signal.SIGUSR1)
    assert job.wait() == job.report["job"]["exit_code"] == status
    assert job.stderr.count("\n") == 1
    assert [f"jobpulse: {n}\n" for n in job.report["notices"]] == [job.stderr]


def test_run_is_killed(sandbox):
    job, pids = start_waiting(sandbox)
    os.kill(job.pid, signal.SIGKILL)
    wait_until(lambda: UNWATCHED in job.stderr, "the warning")
    wait_until(lambda: not any(tree.alive(pids[n]) for n in HELPERS[:2]),
               "the agent and the daemon to leave")
    assert "done" not in job.stdout
    job.popen.stdin.close()
    wait_until(lambda: not tree.alive(pids["jobpulse-wait"]), "the end")
    assert "done" in job.stdout and job.stderr.count("\n") == 1


@pytest.mark.parametrize("status", [5, 6])
def test_all_helpers_are_stopped(sandbox, status):
    job, pids = start_waiting(sandbox)
    for pid in pids.values():
        os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: tree.state(pids["jobpulsed"]) == "T", "the stop")
    if status == 5:
        job.popen.stdin.close()
    else:
        os.kill(job.pid, signal.SIGUSR1)
    assert job.wait() == job.report["job"]["exit_code"] == status
    assert not any(map(tree.alive, pids.values()))


def install(sandbox, helper, text):
    """A copy of the programs in which a helper is replaced, or missing."""
    directory = shutil.copytree(sandbox.bin, sandbox.tmp / "bin")
    (directory / helper).unlink()
    if text is not None:
        sandbox.write(directory / helper, text, 0o755)
    return directory / "jobpulse"


@pytest.mark.parametrize("helper", HELPERS[:2])
@pytest.mark.parametrize("text", [None, "not a program"])
def test_a_helper_cannot_start(sandbox, helper, text):
    job = sandbox.start([install(sandbox, helper, text), "run", "--json", "-",
                         "sh", "-c", "read line; exit 5"],
                        stdin=subprocess.PIPE)
    job.wait_for_stderr(f"{helper}.*{UNWATCHED}")
    job.popen.stdin.close()
    assert job.wait() == parse_report(job.stdout)["job"]["exit_code"] == 5
    assert job.stderr.count("\n") == 1


@pytest.mark.parametrize("helper", HELPERS[:2])
@pytest.mark.full
def test_a_stuck_helper_does_not_hold_up_the_exit(sandbox, helper):
    jobpulse = install(sandbox, helper, "#!/bin/sh\ntrap '' TERM\nsleep 600\n")
    job = sandbox.start([jobpulse, "run", "--json", "-", "grep", "-q", "x"],
                        stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    job.pid_of("sleep")
    _, errors = job.popen.communicate(timeout=60)
    assert job.status == parse_report(job.stdout)["job"]["exit_code"] == 1
    assert f"{helper} does not answer" in errors.decode()


@pytest.mark.parametrize("fault", ["full", "closed"])
def test_a_broken_standard_error_holds_up_nothing(sandbox, fault):
    reader, writer = os.pipe()
    with open(reader, "rb") as source, open(writer, "wb"):
        os.set_blocking(writer, False)
        with contextlib.suppress(BlockingIOError):
            while True:
                os.write(writer, b"x" * 4096)
        os.set_blocking(writer, True)
        if fault == "closed":
            source.close()
        job, pids = start_waiting(sandbox, stderr=writer)
        os.kill(pids["jobpulse-agent"], signal.SIGKILL)
        wait_until(lambda: not tree.state(pids["jobpulse-agent"]), "reaping")
        os.kill(job.pid, signal.SIGUSR1)
        assert job.wait() == 6
    assert UNWATCHED in job.report["notices"][0]


@pytest.mark.quick_on("mpich")
def test_an_incident_outlives_the_daemon(sandbox, programs, mpi, pace):
    program = programs.build("crossed_communicators.c", mpi)
    job = sandbox.watch(mpi.launch(4, program), pace.blocked)
    job.wait_for_stderr("is hung")
    os.kill(job.pid_of("jobpulsed"), signal.SIGKILL)
    job.wait_for_stderr(UNWATCHED)
    os.kill(job.pid, signal.SIGTERM)
    assert job.incident["kind"] == "collective_stall"
