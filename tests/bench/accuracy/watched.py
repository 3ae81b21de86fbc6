"""One job under `jobpulse run`, in a directory of its own."""
import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from accuracy.baselines import Sampler
from harness import tree
from harness.process import RANK_VARIABLES
from lib import apps, usage

SAMPLE_SECONDS = 0.25
EXIT_SECONDS = 30
# A report's first line. Notices begin with "jobpulse:".
VERDICT = re.compile(rb"^job \S+ ", re.MULTILINE)


def _is_rank(pid):
    return any(name in tree.environment(pid) for name in RANK_VARIABLES)


class WatchedJob:
    """Write its inputs into `work`, start() it, and call poll() often. Times
    are seconds since the start. close() removes all that is left."""

    def __init__(self, bench):
        self._bench = bench
        self.top = Path(tempfile.mkdtemp(dir=bench.scratch))
        self.work = self.top / "work"
        self.output = self.top / "output"
        self._log = self.top / "jobpulse.txt"
        self._report = self.top / "report.json"
        self._process = None
        self._rank_pids = []
        self.verdict_time = None
        self.work.mkdir()
        self.output.mkdir()

    def start(self, launch, ranks, settings, probe):
        self._launch, self._ranks = launch, ranks
        self.argv = [
            str(self._bench.bin / "jobpulse"), "run",
            "--json", str(self._report), *(["--probe", "on"] if probe else []),
            *(word for setting in settings for word in ("--set", setting)),
            # Standard error is left to jobpulse, whose words are no output.
            "--", "sh", "-c", 'exec "$@" 2>&1', "sh", *launch]
        with (self.work / "stdout.txt").open("w") as out, \
                self._log.open("w") as log:
            self.sampler = Sampler([self.work, self.output])
            self.started = time.monotonic()
            self._process = subprocess.Popen(
                self.argv, cwd=self.work, env=apps.environment(self.top),
                stdin=subprocess.DEVNULL, stdout=out, stderr=log,
                start_new_session=True)
        self.pid = self._process.pid

    def age(self):
        return time.monotonic() - self.started

    def poll(self):
        """Returns the exit status, or None while it runs."""
        status = self._process.poll()
        if self.verdict_time is None and VERDICT.search(self._log.read_bytes()):
            self.verdict_time = self.age()
        if status is None and self.age() >= self.sampler.time + SAMPLE_SECONDS:
            if len(self._rank_pids) != self._ranks:
                self._rank_pids = list(filter(_is_rank, self._processes()))
            self.sampler.sample(self.age(), self._rank_pids)
        return status

    def _processes(self):
        return usage.tree(self.pid) if self._is_running() else []

    def _is_running(self):
        return self._process and self._process.poll() is None

    def _command_processes(self):
        """The launcher and its descendants, without jobpulse's own."""
        for pid in self._processes():
            if tree.arguments(pid) == self._launch:
                return usage.tree(pid)
        return []

    @staticmethod
    def _kill(pids):
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def end(self):
        """Kills the launcher and then its ranks, as a scheduler would."""
        self._kill(self._command_processes())

    def report(self):
        """Waits for the exit. Returns the JSON report, or None."""
        try:
            self._process.wait(EXIT_SECONDS)
            return json.loads(self._report.read_text())
        except (subprocess.TimeoutExpired, OSError, ValueError):
            return None

    def keep(self, directory):
        """Copies the command, the reports and the job's output there."""
        directory.mkdir(parents=True, exist_ok=True)
        (directory / "command.txt").write_text(shlex.join(self.argv) + "\n")
        for path in self._log, self._report, self.work / "stdout.txt":
            if path.exists():
                shutil.copy(path, directory)

    def close(self):
        if self._is_running():
            self._kill(self._processes())
            self._process.wait()
        shutil.rmtree(self.top, ignore_errors=True)
