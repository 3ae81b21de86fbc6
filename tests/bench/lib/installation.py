"""A daemon and an agent at default settings, in a private directory. The
agent sees only the benchmark's descendants. Needs tests/e2e on the path."""
import contextlib
import json
import signal
import sys
import tempfile
from pathlib import Path

from harness import tree
from harness.process import wait_until
from harness.sandbox import Sandbox
from harness.services import Services


class Installation(Services):
    """The agent reports all ranks as the job of watch()."""

    def __init__(self, sandbox):
        super().__init__(sandbox)
        self.settings = {key: value for key, value in self.settings.items()
                         if not key.startswith("detect.")}
        self.configure()
        self.start_daemon()
        self.agent_prefix = ()
        self._jobs = 0

    def watch(self, ranks):
        """Starts an agent. Returns the job's id once it reports every rank."""
        self._jobs += 1
        job = str(self._jobs)
        self.start_agent("--job-id", job, prefix=self.agent_prefix)
        wait_until(lambda: any(world["seen_ranks"] == f"0-{ranks - 1}"
                               for world in self.report(job).get("worlds", [])),
                   "the agent to find every rank")
        return job

    def unwatch(self):
        self.agent.popen.terminate()
        self.agent.wait()

    def report(self, job):
        """What `jobpulse show` says, or {} while the job is unknown."""
        shown = self.sandbox.jobpulse("show", job, "--json", "-")
        return json.loads(shown.stdout) if shown.status == 0 else {}


@contextlib.contextmanager
def installation(build):
    """Ends every descendant of the caller afterwards, also on a signal."""
    for number in signal.SIGTERM, signal.SIGHUP, signal.SIGINT:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    tree.adopt_orphans()
    with tempfile.TemporaryDirectory(prefix="jobpulse-bench-") as parent:
        sandbox = Sandbox(parent, Path(build, "bin").resolve(), "root")
        try:
            yield Installation(sandbox)
        except AssertionError:
            print(sandbox.transcript()[-8000:], file=sys.stderr)
            raise
        finally:
            sandbox.close()
