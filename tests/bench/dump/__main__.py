"""Times a dump of every thread of a LAMMPS job, with symbols: `jobpulse stacks
--each-thread` against gdb and eu-stack on each rank, one after the other."""
import argparse
import os
import signal
import sys
import time
from pathlib import Path

from harness import tree
from harness.process import wait_until
from lib import apps, report, usage
from lib.installation import installation

from dump import check, tools

TARGETS = {"gdb": 100, "eu-stack": 5}
CONDITIONS = {
    "running": "The ranks compute at the lowest priority, so that each tool "
               "gets a CPU as it would with a core for each rank.",
    "stopped": "All ranks have had SIGSTOP, and the tools have the machine "
               "to themselves.",
}
REST_SECONDS = 2.3  # the daemon dumps a job once in 2 s


def parse_arguments():
    parser = argparse.ArgumentParser(prog="./dev bench dump",
                                     description=__doc__)
    parser.add_argument("build", help=argparse.SUPPRESS)
    parser.add_argument("--ranks", type=int, default=64, help="default: 64")
    parser.add_argument("--gdb-ranks", type=int, metavar="N",
                        help="run gdb on N ranks only, and extrapolate")
    parser.add_argument("--repeats", type=int, default=3,
                        help="dumps after the first; default: 3")
    parser.add_argument("--condition", choices=CONDITIONS, action="append",
                        help="default: both")
    arguments = parser.parse_args()
    if arguments.gdb_ranks is None:
        arguments.gdb_ranks = arguments.ranks
    if arguments.ranks < 2 or min(arguments.repeats, arguments.gdb_ranks) < 1:
        parser.error("it takes two ranks, one for gdb, and one repeat")
    return arguments


def start_job(sandbox, size):
    """Returns the pids by rank, once they make time steps."""
    command = apps.lammps(sandbox.directory, cells=20, thermo=1)
    job = sandbox.start(apps.launch(size, command),
                        env=apps.environment(sandbox.tmp))
    job.wait_for_stdout(r"^ +2 +\d", timeout=180)
    pids = {int(tree.environment(pid)["OMPI_COMM_WORLD_RANK"]): pid
            for pid in job.descendants()}
    for _, tid in threads_of(pids):
        os.sched_setscheduler(tid, os.SCHED_IDLE, os.sched_param(0))
    # Where sessions share the CPUs equally, that counts only within the job.
    group = Path(f"/proc/{job.pid}/autogroup")
    if group.exists():
        group.write_text("19")
    return job, dict(sorted(pids.items()))


def threads_of(pids):
    return {(rank, int(tid)) for rank, pid in pids.items()
            for tid in os.listdir(f"/proc/{pid}/task")}


def impose(condition, pids):
    stops = condition == "stopped"
    for pid in pids.values():
        os.kill(pid, signal.SIGSTOP if stops else signal.SIGCONT)
    wait_until(lambda: all((tree.state(tid) == "T") == stops
                           for _, tid in threads_of(pids)), condition)


def measure(site, pids, arguments):
    """Returns jobpulse's dumps, its agent's CPU time before the first, and
    the other tools' results. Those run with no agent about."""
    before = usage.cpu_seconds(site.daemon.pid)
    job = site.watch(len(pids))
    start_up = tools.services_cpu(site) - before
    dumps = [tools.jobpulse(site, job)]
    for _ in range(arguments.repeats):
        time.sleep(REST_SECONDS)
        dumps.append(tools.jobpulse(site, job))
    site.unwatch()
    some = dict(list(pids.items())[:arguments.gdb_ranks])
    return dumps, start_up, {"eu-stack": tools.eu_stack(site.sandbox, pids),
                             "gdb": tools.gdb(site.sandbox, some)}


def verify(condition, pids, dumps, others):
    """Prints the outcome, and returns whether the dumps are whole."""
    threads = threads_of(pids)
    moving = set(pids.items()) if condition == "running" else set()
    faults = [fault for dump in dumps for fault in check.faults(
        dump, others["eu-stack"], threads, moving)]
    if set(others["gdb"].stacks) != {key for key in threads
                                     if key[0] < others["gdb"].ranks}:
        faults.append("gdb did not show every thread")
    if faults:
        print(f"\nThese figures do not count. {len(faults)} faults:",
              *faults[:10], sep="\n", flush=True)
    return not faults


def rows_of(dumps, others):
    size = dumps[0].ranks
    ours = {"first": (dumps[0].wall, dumps[0].cpu),
            f"median of {len(dumps) - 1} more": (
                report.median([dump.wall for dump in dumps[1:]]),
                report.median([dump.cpu for dump in dumps[1:]]))}
    walls = {}
    for name, result in others.items():
        scale = size / result.ranks
        walls[name] = result.wall * scale
        note = f", extrapolated from {result.ranks}" if scale != 1 else ""
        yield [f"{name} on each rank{note}", f"{walls[name]:.2f} s",
               f"{result.cpu * scale:.2f} s", "", ""]
    for name, (wall, cpu) in ours.items():
        yield [f"jobpulse, {name}", f"{wall:.3f} s", f"{cpu:.3f} s", *(
            f"{walls[tool] / wall:.1f} times, "
            f"{report.verdict(walls[tool] / wall >= target)}"
            for tool, target in TARGETS.items())]


def named(result):
    names = [name for stack in result.stacks.values() for name in stack]
    return f"{sum(map(bool, names))} of {len(names)}"


def main():
    arguments = parse_arguments()
    failed = []
    print(report.hardware())
    with installation(arguments.build) as site:
        job, pids = start_job(site.sandbox, arguments.ranks)
        for condition in arguments.condition or CONDITIONS:
            impose(condition, pids)
            dumps, start_up, others = measure(site, pids, arguments)
            if job.status is not None:
                sys.exit(f"the job ended:\n{job.transcript()}")
            print(f"\n{len(pids)} ranks, {condition}.",
                  f"{CONDITIONS[condition]}\n")
            print(report.table(
                ["tool", "wall", "CPU", *(f"faster than {tool} (target {times})"
                                          for tool, times in TARGETS.items())],
                rows_of(dumps, others)))
            if not verify(condition, pids, dumps, others):
                failed.append(condition)
                continue
            print(f"\nEach dump has all {len(dumps[0].stacks)} threads. Frames "
                  f"with names: jobpulse {named(dumps[0])}, eu-stack "
                  f"{named(others['eu-stack'])}. Starting and finding the job "
                  f"took {start_up:.2f} s of CPU before the first dump.",
                  flush=True)
    if failed:
        sys.exit(f"dumps were not whole: {', '.join(failed)}. Running ranks "
                 "must get a CPU to be sampled, so the machine must be idle.")


if __name__ == "__main__":
    main()
