"""Measures one job, as the first process of a PID namespace of its own. All
that it starts ends with it. Prints its figures as JSON."""

import contextlib
import json
import os
import sys
import time
from pathlib import Path

from agent.jobs import LOADS, Job
from agent.node import Exporter, Invalid, Services, wait_until
from lib import usage

INTERVAL = 1  # the default of agent.interval
IDLE_SETTLE = 10
ADVANCING_SHARE = 0.9


class Meter:
    """The mean CPU share and the peak memory of a process tree."""

    def __init__(self, pid):
        self.pid = pid
        self.began = time.monotonic()
        self.cpu_before = usage.cpu_seconds(pid)
        self.peak = usage.memory(pid)

    def look(self):
        self.peak = max(self.peak, usage.memory(self.pid))

    def result(self):
        used = usage.cpu_seconds(self.pid) - self.cpu_before
        seconds = time.monotonic() - self.began
        return {"cpu": used / seconds, "seconds": seconds,
                **self.peak._asdict()}


def intervals(seconds):
    """Yields at the start of each, and ends with the last."""
    began = time.monotonic()
    for number in range(1, round(seconds / INTERVAL) + 1):
        yield
        time.sleep(max(began + number * INTERVAL - time.monotonic(), 0))


def require(holds, fault):
    if not holds:
        raise Invalid(fault)


def measure_idle(services, seconds):
    time.sleep(IDLE_SETTLE)
    meter = Meter(services.agent.pid)
    for _ in intervals(seconds):
        meter.look()
    figures = {"agent": meter.result()}
    require(not services.ask("jobs")["jobs"], "the node was not idle")
    return figures


def check_watched(services, load, ranks, seconds):
    """Asks the daemon what it has heard of the job."""
    jobs = services.ask("jobs")["jobs"]
    require(len(jobs) == 1, f"the daemon knows {len(jobs)} jobs")
    status, name = jobs[0]["status"], jobs[0]["job"]["id"]
    report = services.ask("show", name)
    require(not report["incidents"], "there was a false alarm")
    world, = report["worlds"]
    require(world["seen_ranks"] == f"0-{ranks - 1}",
            f"only ranks {world['seen_ranks']} were watched")
    require(status["state"] != "silent", "the agent fell silent")
    require(world["uses_mpi"] == (load.program == "mpi-ranks"),
            "the agent mistook whether the ranks use MPI")
    if not load.advances:
        return
    require(world["rung"] == "tripwires", f"the rung was {world['rung']}")
    require(status["state"] == "advancing", f"the job was {status['state']}")
    chart, = services.ask("top", name)["worlds"]
    recent = chart.get("recent") or chart
    columns = int(seconds // recent["step_seconds"])
    marks = "".join(row["states"][-columns:] for row in recent["rows"])
    require(marks.count("a") >= ADVANCING_SHARE * len(marks),
            f"the agent saw progress {marks.count('a') / len(marks):.0%} of "
            "the time")


def measure_phase(services, job, exporter, ranks, seconds):
    first_step = job.latest().step
    meters = {"agent": Meter(services.agent.pid),
              "exporter": Meter(exporter.pid)}
    for _ in intervals(seconds):
        require(exporter.scrape() == ranks, "the exporter missed ranks")
        for meter in meters.values():
            meter.look()
    figures = {name: meter.result() for name, meter in meters.items()}
    figures["steps"] = (job.latest().step - first_step) / seconds
    require(figures["steps"] >= 1, "the job made less than a step a second")
    return figures


def measure_job(services, build, home, names, ranks, seconds, settle):
    program = LOADS[names[0]].program
    start = Meter(services.agent.pid)
    job = Job(program, ranks, build / "bench", home)
    wait_until(lambda: start.look() or job.latest(), "the first step", 120)
    exporter = None
    results = {}
    for name in names:
        load = LOADS[name]
        pause = load.settle if results else max(load.settle,
                                                LOADS["nap"].settle)
        job.enter(load.phase)
        for _ in intervals(min(pause, settle)):
            start.look()
        # Not before, as it never looks again at a rank that it saw before exec.
        exporter = exporter or Exporter(program, home)
        exporter.scrape()
        if not results:
            results[f"start {program}"] = start.result()
        results[name] = measure_phase(services, job, exporter, ranks, seconds)
        check_watched(services, load, ranks, seconds)
    return results


def main(build, home, names, ranks, seconds, settle):
    require(os.getpid() == 1, "this is not a PID namespace of its own")
    build, home = Path(build), Path(home)
    # The job undoes this, and so keeps up with the machine's other work.
    with contextlib.suppress(PermissionError):
        os.nice(-19)
    services = Services(build / "bin", home)
    if names == ["idle"]:
        return {"idle": measure_idle(services, seconds)}
    return measure_job(services, build, home, names, ranks, seconds, settle)


if __name__ == "__main__":
    try:
        print(json.dumps(main(**json.loads(sys.argv[1]))))
    except Invalid as fault:
        sys.exit(f"not measured: {fault}")
    except KeyboardInterrupt:
        sys.exit(130)
