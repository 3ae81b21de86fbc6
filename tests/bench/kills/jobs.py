"""The campaign's jobs: real MPI programs, between a scheduler's hooks."""
import contextlib
import os
import random
import re
import signal

from harness import tree
from harness.trouble import MPI
from kills.loop import pause, until

OWNER = dict(user=65534, group=65534, extra_groups=[])
RESULT = (r"steps (?P<steps>\d+) result (?P<result>\S+) "
          r"interrupted (?P<interrupted>\d+) continued (?P<continued>\d+)")
FATES = ("healthy", "crashes", "crashes", "resumes", "resumes", "cancelled")


class Job:
    """What was done to one job, and what it did."""

    def __init__(self, scheduler, fate):
        self.fate = fate
        self.id = f"{len(scheduler.jobs) + 1}.campaign"
        self.exit_code = len(scheduler.jobs) % 100 + 1  # as its epilog says
        self.seen_stopped = False
        self.over = False
        self._sandbox = scheduler.sandbox
        self._program = scheduler.program
        self._env = {"PBS_JOBID": self.id}
        self._directory = self._sandbox.directory / self.id
        scheduler.jobs.append(self)

    @property
    def result(self):
        """A match of RESULT, or None."""
        return re.search(RESULT, self.process.stdout)

    def _hook(self, *arguments):
        hook = self._sandbox.start(
            [self._sandbox.bin / "jobpulse", "hook", *arguments, "--user",
             "nobody"], env=self._env | {"PBS_QUEUE": "from-the-hook"})
        yield from until(lambda: hook.status is not None, "a hook")

    def start(self):
        self._directory.mkdir()
        self._directory.chmod(0o777)
        yield from self._hook("prolog")
        self.process = self._sandbox.start(
            MPI.launch(2, self._program), env=self._env, cwd=self._directory,
            **OWNER)
        yield from until(lambda: "running" in self.process.stdout, self.id)
        self._ranks = [self.process.rank_pid(rank) for rank in (0, 1)]

    def run(self, seconds, unless=lambda: False):
        def look():
            self.seen_stopped |= any(tree.state(pid) in ("T", "t")
                                     for pid in self._ranks)
            return unless()
        yield from pause(seconds, look)

    def hang(self):
        os.kill(self._ranks[1], signal.SIGSTOP)

    def resume(self):
        os.kill(self._ranks[1], signal.SIGCONT)

    def end(self):
        if self.fate == "cancelled":
            for pid in [self.process.pid, *self.process.descendants()]:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        else:
            name = "crash" if self.fate == "crashes" else "stop"
            (self._directory / name).touch()
        yield from until(lambda: self.process.status is not None,
                         f"the end of {self.id}")
        yield from self._hook("epilog", "--exit-code", self.exit_code)
        self.over = True


class Scheduler:
    """Its scripts run jobs until `closing` is set."""

    def __init__(self, sandbox, program):
        self.sandbox = sandbox
        self.program = program
        self.jobs = []
        self.closing = False
        self.healthy = Job(self, "healthy")  # these two last throughout
        self.hung = Job(self, "cancelled")

    def is_closing(self):
        return self.closing

    def run_healthy(self):
        yield from self.healthy.start()
        yield from self.healthy.run(float("inf"), self.is_closing)
        yield from self.healthy.end()

    def run_hung(self):
        yield from self.hung.start()
        self.hung.hang()
        yield from pause(float("inf"), self.is_closing)
        yield from self.hung.end()

    def run_many(self, seed):
        """One job after the other, each with one fault at most."""
        chance = random.Random(seed)
        while not self.closing:
            job = Job(self, chance.choice(FATES))
            yield from job.start()
            yield from job.run(chance.uniform(0.5, 3), self.is_closing)
            if job.fate in ("resumes", "cancelled"):
                job.hang()
                yield from pause(chance.uniform(3, 9), self.is_closing)
            if job.fate == "resumes":
                job.resume()
                yield from pause(chance.uniform(0.5, 3), self.is_closing)
            yield from job.end()

    def run_unwatched(self):
        """The healthy job's steps again. Returns a match of RESULT."""
        again = self.sandbox.start(
            MPI.launch(2, self.program, self.healthy.result["steps"]), **OWNER)
        again.wait()
        return re.search(RESULT, again.stdout)
