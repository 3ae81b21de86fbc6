"""Runs healthy MPI jobs under jobpulse run, on a quiet machine and then on an
overloaded one, and counts the alarms."""
import contextlib
import dataclasses
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from accuracy import campaign, healthy_tables, scoring, workloads
from accuracy.overload import overload
from accuracy.rota import Rota
from accuracy.watched import WatchedJob
from lib import apps

POLL_SECONDS = 0.1
# HPCC cannot be told when to stop, so it is cancelled if it takes longer. Any
# other job that overruns this far is too, and fails the benchmark.
HPCC_OVERRUN_SECONDS = 15
OVERRUN_SECONDS = 240


def parse_options():
    parser = campaign.parser("healthy", __doc__)
    parser.add_argument("--minutes", type=float, default=120,
                        help="of job time in all (default: %(default)s)")
    parser.add_argument("--quiet-minutes", type=float, metavar="MINUTES",
                        help="of those, on the quiet machine (default: half)")
    parser.add_argument("--together", type=int, default=1, metavar="N",
                        help="jobs side by side on the overloaded machine")
    options = parser.parse_args()
    if options.quiet_minutes is None:
        options.quiet_minutes = options.minutes / 2
    if not (0 < options.minutes < float("inf") and options.together > 0):
        parser.error("--minutes and --together must be above 0")
    if not 0 <= options.quiet_minutes <= options.minutes:
        parser.error("--quiet-minutes must be from 0 to --minutes")
    return options


def ending(job, workload, status):
    if workload.application != "hpcc":
        return "finished" if status == 0 else "failed"
    if status is None:
        return "cancelled"
    results = job.output / "hpccoutf.txt"
    passed = status == 0 and "\nSuccess=1\n" in results.read_text()
    return "finished" if passed else "failed"


def watch(job, workload, programs, settings, stop):
    """Returns what became of the job, or None if `stop` was set."""
    limit = workload.seconds + (
        HPCC_OVERRUN_SECONDS if workload.application == "hpcc"
        else OVERRUN_SECONDS)
    command = workload.command(programs, job.work, job.output)
    job.start(apps.launch(workload.ranks, command, workload.mpi),
              workload.ranks, settings, probe=False)
    while (status := job.poll()) is None and job.age() < limit:
        if stop.wait(POLL_SECONDS):
            return None
    seconds = job.age()
    job.end()
    report = job.report()
    return {**dataclasses.asdict(workload), "job_seconds": round(seconds, 2),
            "ending": ending(job, workload, status),
            "watched": scoring.was_watched(report, workload.ranks, False),
            **scoring.healthy_facts(report), "samples": job.sampler.summary()}


class Condition:
    """Keeps `together` jobs running until the condition's time is used."""

    def __init__(self, bench, options, name, minutes, together):
        self._bench, self._settings = bench, options.set
        self._name, self._together = name, together
        self._rota = Rota(options.seed, name, minutes * 60, together,
                          [run for run in bench.runs
                           if run["condition"] == name])
        self._lock = threading.Lock()
        self._stop = threading.Event()

    def run(self):
        with ThreadPoolExecutor(self._together) as pool:
            try:
                for lane in [pool.submit(self._lane)
                             for _ in range(self._together)]:
                    lane.result()
            finally:
                self._stop.set()

    def _lane(self):
        while not self._stop.is_set():
            with self._lock:
                workload = self._rota.take()
            if not workload:
                return
            began = time.time()
            with contextlib.closing(WatchedJob(self._bench)) as job:
                run = watch(job, workload, self._bench.programs, self._settings,
                            self._stop)
                if run:
                    run |= {"condition": self._name,
                            "wall": [began, time.time()]}
                    with self._lock:
                        self._record(job, workload, run)

    def _record(self, job, workload, run):
        number = len(self._bench.runs)
        text = (f"{number} {self._name}, {workload}: {run['ending']} after "
                f"{run['job_seconds']:.0f} s")
        if flaws := scoring.healthy_flaws(run):
            run["kept"] = str(self._bench.output / str(number))
            job.keep(self._bench.output / str(number))
            text += f"; {', '.join(flaws).upper()}: {run['kept']}"
        self._rota.settle(workload, run["job_seconds"])
        self._bench.add(run)
        campaign.say(text)


def main():
    options = parse_options()
    with campaign.bench(options, ["together"]) as bench:
        workloads.build_all(bench.programs)
        Condition(bench, options, "quiet", options.quiet_minutes, 1).run()
        with overload(bench.scratch):
            Condition(bench, options, "overloaded",
                      options.minutes - options.quiet_minutes,
                      options.together).run()
    print(healthy_tables.render(bench.runs, options))
    unsound = [run["kept"] for run in bench.runs
               if run["ending"] == "failed" or not run["watched"]]
    if unsound:
        sys.exit("these jobs failed or were not watched: " + " ".join(unsound))


if __name__ == "__main__":
    main()
