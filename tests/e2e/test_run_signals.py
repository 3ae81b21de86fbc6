"""Each signal reaches the command once, and job control works."""
import os
import pty
import select
import signal

import pytest

from harness import tree
from harness.process import wait_until

CAUGHT = ["SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2",
          "SIGCONT", "SIGWINCH", "SIGXCPU"]


@pytest.fixture
def logger(programs):
    return ["/usr/bin/python3", str(programs.build("signal_log.py"))]


def wait_for_state(pids, stopped):
    wait_until(lambda: all((tree.state(p) == "T") == stopped for p in pids),
               f"{pids} to be stopped: {stopped}")


def finish(job):
    """The signals that the command got. SIGALRM queues behind any copy."""
    os.kill(job.pid, signal.SIGALRM)
    assert (job.wait(), job.stderr) == (0, "")
    return job.stdout.splitlines()[1:]


@pytest.mark.parametrize("send, wrapper", [
    (os.kill, []), (os.killpg, []), (os.killpg, ["setsid"])])
def test_signals_arrive_once(sandbox, logger, send, wrapper):
    job = sandbox.watch(wrapper + logger)
    job.wait_for_stdout("ready")
    job.pid_of("jobpulse-agent")
    for name in CAUGHT:
        send(job.pid, signal.Signals[name])
        job.wait_for_stdout(name)
    assert finish(job) == CAUGHT


def test_a_signal_to_the_commands_parent_hides_none(sandbox, logger):
    job = sandbox.watch(["sh", "-c", 'kill -USR1 $PPID; exec "$@"', "sh",
                         *logger])
    job.wait_for_stdout("ready")
    os.kill(job.pid, signal.SIGUSR1)
    job.wait_for_stdout("SIGUSR1")
    assert finish(job) == ["SIGUSR1"]


@pytest.mark.parametrize("resumed", ["run", "command"])
def test_run_stops_and_goes_with_the_command(sandbox, logger, resumed):
    # In a session of its own the group would be orphaned, and could not stop.
    job = sandbox.watch(logger, start_new_session=False, process_group=0)
    pids = {"run": job.pid,
            "command": int(job.wait_for_stdout(r"ready (\d+)\n")[1])}
    os.kill(job.pid, signal.SIGTSTP)
    wait_for_state(pids.values(), True)
    os.kill(pids[resumed], signal.SIGCONT)
    wait_for_state(pids.values(), False)
    job.wait_for_stdout("SIGCONT")
    assert finish(job) == ["SIGCONT"]


class Terminal:
    """An interactive shell on a pseudo-terminal."""

    def __init__(self, sandbox):
        self._master, slave = pty.openpty()
        self._unread = ""
        self.screen = ""
        sandbox.start(["setsid", "--ctty", "bash", "--norc", "--noediting"],
                      env={"PS1": "prompt> ", "TERM": "dumb"}, stdin=slave,
                      stdout=slave, stderr=slave, start_new_session=False)
        os.close(slave)
        self.expect("prompt> ")

    def type(self, text):
        os.write(self._master, text.encode())

    def expect(self, text):
        """Waits for text, and returns what came before it."""
        while text not in self._unread:
            assert select.select([self._master], [], [], 30)[0], self.screen
            news = os.read(self._master, 4096).decode()
            self._unread += news
            self.screen += news
        before, _, self._unread = self._unread.partition(text)
        return before

    def close(self):
        os.close(self._master)


@pytest.fixture
def terminal(sandbox):
    shell = Terminal(sandbox)
    yield shell
    shell.close()


def test_ctrl_c_ctrl_z_and_fg(terminal, logger):
    terminal.type(f"jobpulse run {' '.join(logger)}\n")
    terminal.expect("ready ")
    command = int(terminal.expect("\n"))
    terminal.type("\x03")
    terminal.expect("SIGINT")
    terminal.type("\x1a")
    terminal.expect("Stopped")
    assert tree.state(command) == "T"
    terminal.type("fg\n")
    terminal.expect("SIGCONT")
    os.kill(os.getpgid(command), signal.SIGALRM)
    terminal.expect("prompt> ")
    assert terminal.screen.count("SIG") == 2


def test_a_background_job_stops_for_terminal_input(terminal):
    terminal.type("set -b; jobpulse run sed 's/^/got /;q5' &\n")
    terminal.expect("Stopped")
    terminal.type("fg; echo status $?\n")
    terminal.expect("jobpulse run sed")
    terminal.expect("\n")
    terminal.type("line\n")
    terminal.expect("got line")
    terminal.expect("status 5")


@pytest.mark.quick_on("mpich")
def test_a_job_that_survives_sigterm_is_still_watched(sandbox, programs, mpi,
                                                      pace):
    script = ('trap "touch caught" TERM; echo ready;'
              'until [ -e caught ]; do sleep 0.05; done; exec "$@"')
    program = programs.build("crossed_communicators.c", mpi)
    job = sandbox.watch(["sh", "-c", script, "sh", *mpi.launch(4, program)],
                        pace.blocked)
    job.wait_for_stdout("ready")
    os.kill(job.pid, signal.SIGTERM)
    job.wait_for_stderr("is hung")
    assert (sandbox.directory / "caught").exists()
    os.killpg(job.pid, signal.SIGINT)
    assert job.incident["resolved"] is None
