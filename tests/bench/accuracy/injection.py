"""Runs one job, makes it fail, and records what truly happened to it beside
what jobpulse said."""
import contextlib
import dataclasses
import math
import subprocess
import time
from pathlib import Path

from accuracy import scoring
from accuracy.ledger import CODES, Ledger
from accuracy.watched import WatchedJob
from harness import tree
from harness.mounts import Disk
from harness.mpi import MPIS
from lib import apps

INJECTOR = Path(__file__).with_name("injector.c")
SIGNALS = {"stop": "STOP", "kill": "KILL"}
POLL_SECONDS = 0.02
START_SECONDS = 60
FIRE_SECONDS = 15
# A job has survived if all ranks still begin calls that long after the fault.
# Frozen storage does nothing until the next write.
SURVIVAL_SECONDS = {"freeze": 30, "skip": 3, "lose": 3}
STILL_SECONDS = 1


class Injection:
    def __init__(self, bench, case, draw, job, disk):
        self._bench, self._case, self._job, self._disk = bench, case, job, disk
        self._workload, self._victim, self._lead_in = draw
        self._ledger = Ledger(job.top / "ledger", self._workload.ranks)
        self._running = self._struck = self._fired = None

    def run(self, settings, patience):
        """Returns the truth. Gives up on a verdict once a rank has been still
        for `patience` seconds."""
        job, workload = self._job, self._workload
        programs = self._bench.programs
        injector = programs.build(INJECTOR, MPIS[workload.mpi],
                                  ("-shared", "-fPIC", "-ldl"))
        command = self._ledger.wrap(
            injector, workload.command(programs, job.work, job.output))
        job.start(apps.launch(workload.ranks, command, workload.mpi),
                  workload.ranks, settings, self._case.probe)
        while not (outcome := self._step(patience)):
            time.sleep(POLL_SECONDS)
        return self._truth(outcome)

    def _step(self, patience):
        """Returns the outcome once there is one."""
        status, now = self._job.poll(), time.monotonic()
        self._fired = self._fired or self._ledger.fired(self._victim)
        if self._fired:
            return self._outcome(status, now, patience)
        if status is not None:
            return "broken" if status or not self._running else "unfired"
        if self._struck:
            return "unfired" if now > self._struck + FIRE_SECONDS else None
        if not self._running and all(self._ledger.last_calls()):
            self._running = now
        if self._running and self._is_due(now):
            self._strike()
        elif self._job.age() > START_SECONDS:
            return "unfired" if self._running else "broken"
        return None

    def _is_due(self, now):
        if not isinstance(self._lead_in, str):
            return now >= self._running + self._lead_in
        results = self._job.output / "hpccoutf.txt"
        return (results.exists() and
                f"Begin of {self._lead_in} section" in results.read_text())

    def _strike(self):
        fault = self._case.fault
        pid = self._ledger.pids()[self._victim]
        self._struck = time.monotonic()
        if fault in CODES:
            self._ledger.arm(self._victim, fault)
        elif fault == "freeze":
            self._disk.freeze()
            self._fired = time.monotonic()
        elif pid in tree.descendants(self._job.pid) and tree.alive(pid):
            # From a stranger: an ancestor's signal would be a cancellation.
            subprocess.run(["sh", "-c", f"kill -{SIGNALS[fault]} {pid}"])
            self._fired = self._struck

    def _outcome(self, status, now, patience):
        if status is not None:
            return "died" if status else "survived"
        stillest = min(self._ledger.last_calls())
        survival = SURVIVAL_SECONDS.get(self._case.fault, math.inf)
        if stillest > self._fired + survival:
            return "survived"
        if self._job.verdict_time:
            patience = STILL_SECONDS
        if now < max(stillest, self._fired) + patience:
            return None
        return "hung" if all(map(tree.alive, self._ledger.pids())) else "died"

    def _truth(self, outcome):
        def since_start(moment):
            return moment and round(moment - self._job.started, 3)

        culprits, onset = [self._victim], self._fired
        last_call = max(self._ledger.last_calls())
        if self._case.fault == "freeze":
            culprits = [rank for rank, pid in enumerate(self._ledger.pids())
                        if tree.state(pid) == "D"]
        if onset and self._case.fault in SURVIVAL_SECONDS:
            onset = max(onset, last_call)
        return {"outcome": outcome, "culprits": culprits,
                "call": self._ledger.struck_call(self._victim),
                "last_call": since_start(last_call),
                "fired": since_start(self._fired), "onset": since_start(onset)}


def inject(bench, case, draw, attempt, settings, patience):
    """Returns the run's record, and keeps its reports unless all was well."""
    with contextlib.ExitStack() as stack:
        job = stack.enter_context(contextlib.closing(WatchedJob(bench)))
        disk = None
        if case.fault == "freeze":
            disk = Disk(bench.scratch, megabytes=1024)
            stack.callback(disk.close)
            job.output = disk.path
        truth = Injection(bench, case, draw, job, disk).run(settings, patience)
        job.end()
        if disk:
            disk.thaw()
        report = job.report()
        run = {"number": case.number, "attempt": attempt, "fault": case.fault,
               "probe": case.probe, **dataclasses.asdict(draw[0]),
               "lead_in": draw[2], **truth,
               "watched": scoring.was_watched(report, draw[0].ranks,
                                              case.probe),
               "verdict": scoring.verdict(report, job.verdict_time),
               "samples": job.sampler.summary()}
        if scoring.flaws(run):
            run["kept"] = str(bench.output / f"{case.number}.{attempt}")
            job.keep(Path(run["kept"]))
    tree.kill_descendants()
    return run
