"""`jobpulse run` is transparent, and always writes its report."""
import os
import signal
import stat
import subprocess

import pytest

from harness import tree
from harness.report import parse_report

INSPECT = """
import os, sys
print(sorted(os.listdir("/proc/self/fd")), sorted(os.environ.items()))
print([line for line in open("/proc/self/status")
       if line.startswith(("SigBlk", "SigIgn", "Umask"))], sys.argv)
"""
UNUSUAL_CALLER = """
import os, signal, sys
signal.signal(signal.SIGHUP, signal.SIG_IGN)
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})
os.dup2(1, 9)
os.close(int(sys.argv[1]))
os.execvp(sys.argv[2], sys.argv[2:])
"""


def test_streams_and_status_pass_through(sandbox):
    with sandbox.write("input", "in\n").open() as source:
        job = sandbox.watch(["sh", "-c", "cat; echo err >&2; exit 7"],
                            stdin=source)
    assert (job.wait(), job.stdout, job.stderr) == (7, "in\n", "err\n")
    assert job.report["incidents"] == job.report["notices"] == []
    assert job.report["job"]["exit_code"] == 7
    assert tree.descendants(os.getpid()) == []


@pytest.mark.parametrize("closed", [0, 2])
def test_the_command_inherits_what_it_would_alone(sandbox, closed):
    caller = ["/usr/bin/python3", "-c", UNUSUAL_CALLER, closed]
    command = ["/usr/bin/python3", "-c", INSPECT, "--json", "", "a b"]
    alone = sandbox.start(caller + command)
    job = sandbox.watch(command, prefix=caller)
    assert alone.wait() == job.wait() == 0
    assert "'9'" in job.stdout and job.stdout == alone.stdout
    assert job.report["notices"] == []


@pytest.mark.parametrize("name", ["SIGSEGV", "SIGKILL", "SIGINT", "SIGPIPE"])
def test_run_dies_of_the_commands_signal(sandbox, name):
    job = sandbox.watch(["sh", "-c", f"ulimit -c 0; kill -{name[3:]} $$"],
                        prefix=["prlimit", "--core=unlimited"])
    assert job.wait() == -signal.Signals[name]
    assert job.report["job"]["signal"] == name
    assert list(sandbox.directory.iterdir()) == []


@pytest.mark.parametrize("command, status, cause", [
    ("no-such-program", 127, "command not found"),
    ("./data", 126, "Permission denied"),
    ("./dos.sh", 127, "interpreter is missing")])
def test_a_command_that_cannot_run(sandbox, command, status, cause):
    sandbox.write("data", "")
    sandbox.write("dos.sh", "#!/bin/sh\r\n", 0o755)
    job = sandbox.watch([command])
    assert job.wait() == job.report["job"]["exit_code"] == status
    assert cause in job.stderr and job.stderr.count("\n") == 1


@pytest.mark.parametrize("options, cause", [
    (["--jsno", "x"], "did you mean --json?"),
    (["-n", "4"], "unknown option -n"),
    (["--json"], "--json needs a value"),
    (["--on-hang", "abort"], "report, kill or kill-suspected"),
    (["--probe", "maybe"], "auto or off"),
    (["--json", "missing/report.json"], "No such file"),
    (["--json", ""], "No such file"),
    (["--json", "."], "Is a directory"),
    (["--json", "locked"], "Permission denied")])
def test_mistakes_start_nothing(sandbox, options, cause):
    locked = sandbox.write("locked", "precious", 0o444)
    run = sandbox.jobpulse("run", *options, "--", "echo", "started")
    assert (run.status, run.stdout) == (2, "")
    assert cause in run.stderr
    assert locked.read_text() == "precious"
    assert list(sandbox.state_home.iterdir()) == []


def test_help_version_and_suggestions(sandbox):
    for words in ([], ["run"], ["history"], ["show"]):
        run = sandbox.jobpulse(*words, "--help")
        assert run.status == 0 and "Examples:" in run.stdout
        assert max(map(len, run.stdout.splitlines())) <= 80
    assert sandbox.jobpulse("--version").stdout.startswith("jobpulse 0.")
    assert "did you mean 'history'?" in sandbox.jobpulse("histroy").stderr
    for words in ([], ["run"], ["histroy"]):
        assert sandbox.jobpulse(*words).status == 2


@pytest.mark.parametrize("path", ["-", "/dev/stdout"])
def test_json_follows_the_commands_output(sandbox, path):
    run = sandbox.jobpulse("run", "--probe=off", "--json", path, "echo", "-h")
    first, rest = run.stdout.split("\n", 1)
    assert first == "-h"
    assert parse_report(rest)["job"]["command"] == "echo -h"


@pytest.mark.parametrize("exists", [True, False])
def test_json_goes_through_a_link(sandbox, exists):
    if exists:
        sandbox.write("target", "x" * 10000)
    link = sandbox.directory / "link"
    link.symlink_to("target")
    assert sandbox.jobpulse("run", "--json", link, "true").status == 0
    assert link.is_symlink() and parse_report(link.read_text())


def test_json_goes_through_a_fifo(sandbox):
    fifo = sandbox.directory / "fifo"
    os.mkfifo(fifo)
    reader = sandbox.start(["cat", sandbox.give(fifo)])
    assert sandbox.jobpulse("run", "--json", fifo, "true").status == 0
    assert reader.wait() == 0 and parse_report(reader.stdout)
    assert stat.S_ISFIFO(fifo.stat().st_mode)


def test_a_report_that_cannot_be_written_keeps_the_status(sandbox):
    run = sandbox.jobpulse("run", "--json", "/dev/full", "sh", "-c", "exit 3")
    assert run.status == 3 and "No space left" in run.stderr


def test_background_processes_live_on_and_pipes_close(sandbox):
    job = sandbox.watch(["sh", "-c", "sleep 600 >&- 2>&- & echo $!"],
                        stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    output, _ = job.popen.communicate(timeout=60)
    assert job.status == 0 and tree.alive(int(output))


def test_helpers_hold_none_of_the_jobs_descriptors(sandbox):
    with sandbox.write("lock", "").open() as lock:
        job = sandbox.watch(["sleep", "600"], stdin=lock,
                            pass_fds=[lock.fileno()])
    command = job.pid_of("sleep")
    job.pid_of("jobpulse-agent")
    job.pid_of("jobpulsed")

    def holds_the_file(pid):
        listing = subprocess.run(["ls", "-l", f"/proc/{pid}/fd"], text=True,
                                 capture_output=True)
        return lock.name in listing.stdout
    job.wait_for(
        lambda: list(filter(holds_the_file, job.descendants())) == [command],
        "the command to be the one holder")


def test_kill_reaches_what_ignores_sigterm_or_left_the_session(
        sandbox, programs, mpi, pace):
    script = 'trap "" TERM; (setsid sleep 600 &); "$@"; sleep 600'
    program = programs.build("crossed_communicators.c", mpi)
    bystander = sandbox.start(["sleep", "600"])
    job = sandbox.watch(["sh", "-c", script, "sh", *mpi.launch(4, program)],
                        pace.blocked, "kill")
    assert job.wait() == 124
    assert job.incident["resolved"] is None
    assert job.stderr.index("is hung") < job.stderr.index("ending job")
    assert tree.descendants(os.getpid()) == [bystander.pid]
