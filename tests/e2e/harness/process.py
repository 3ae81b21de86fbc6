"""A running command whose output a test can wait for."""
import re
import shlex
import subprocess
import time

from harness import tree

TIMEOUT = 60
RANK_VARIABLES = ("OMPI_COMM_WORLD_RANK", "PMI_RANK")


def wait_until(condition, what, timeout=TIMEOUT):
    """Returns condition()'s first true result, or fails the test."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(0.02)
    return result


class Process:
    """Runs argv in a session of its own. Options are those of Popen."""

    def __init__(self, argv, log, **options):
        self.argv = [str(word) for word in argv]
        self._out = log.with_suffix(".out")
        self._err = log.with_suffix(".err")
        with self._out.open("wb") as out, self._err.open("wb") as err:
            defaults = dict(stdin=subprocess.DEVNULL, stdout=out, stderr=err,
                            start_new_session=True)
            self.popen = subprocess.Popen(self.argv, **defaults | options)
        self.pid = self.popen.pid

    @property
    def stdout(self):
        """All that was written so far."""
        return self._out.read_bytes().decode(errors="replace")

    @property
    def stderr(self):
        return self._err.read_bytes().decode(errors="replace")

    @property
    def status(self):
        """None while it runs; minus the signal's number if one killed it."""
        return self.popen.poll()

    def wait(self, timeout=TIMEOUT):
        """Returns the status."""
        wait_until(lambda: self.status is not None, "the exit", timeout)
        return self.status

    def wait_for(self, condition, what, timeout=TIMEOUT):
        """Like wait_until, but fails at once if the command ends first."""
        def check():
            status = self.status
            result = condition()
            assert result or status is None, f"exit {status} before {what}"
            return result
        return wait_until(check, what, timeout)

    def wait_for_stdout(self, pattern, timeout=TIMEOUT):
        """Returns the match of a regular expression."""
        return self.wait_for(lambda: re.search(pattern, self.stdout, re.M),
                             f"{pattern!r} on standard output", timeout)

    def wait_for_stderr(self, pattern, timeout=TIMEOUT):
        return self.wait_for(lambda: re.search(pattern, self.stderr, re.M),
                             f"{pattern!r} on standard error", timeout)

    def descendants(self):
        return tree.descendants(self.pid)

    def pid_of(self, program):
        """Waits for a descendant that runs the executable of that name."""
        return self._find(lambda pid: tree.program(pid) == program, program)

    def rank_pid(self, rank):
        """Waits for the process that the launcher starts for a rank."""
        def is_rank(pid):
            environment = tree.environment(pid)
            return str(rank) in map(environment.get, RANK_VARIABLES)
        return self._find(is_rank, f"rank {rank}")

    def _find(self, matches, what):
        return self.wait_for(
            lambda: next(filter(matches, self.descendants()), None), what)

    def transcript(self):
        return (f"$ {shlex.join(self.argv)}\n[status {self.status}]\n"
                f"[stdout]\n{self.stdout[-3000:]}\n"
                f"[stderr]\n{self.stderr[-8000:]}")
