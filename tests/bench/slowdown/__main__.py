"""Measures how much the agent slows a job down. One long job runs through
rounds of three windows in random order: one with an agent, and two without,
of which the second is the control. Then it runs under an agent that has
settled."""
import argparse
import os
import random
import sys
import time
from collections import namedtuple
from pathlib import Path

from harness.kernel import OLDER_KERNEL
from lib import report, usage
from lib.installation import installation

from slowdown.interval import interval
from slowdown.workloads import NAMES, RANKS, Workload

LIMIT_PERCENT = 0.5
START_UP_SECONDS = 1.0  # after the agent has found the job
SETTLE_SECONDS = 10     # by then it has ceased to look for new ranks eagerly
SETTLED_WINDOWS = 12
CALM_SECONDS = 0.4      # the kernel removes an agent's events after its exit

# The mean and median time of a step; then as shares of one core, the ranks'
# wait for a CPU and the services' use of one.
Window = namedtuple("Window", "mean median waited cpu")
Round = namedtuple("Round", "watched unwatched control start_up_cpu")


def parse_arguments():
    parser = argparse.ArgumentParser(prog="./dev bench slowdown",
                                     description=__doc__)
    parser.add_argument("build", help=argparse.SUPPRESS)
    parser.add_argument("--seconds", type=float, default=70,
                        help="for each workload; default: 70")
    parser.add_argument("--window", type=float, default=1, metavar="SECONDS",
                        help="best a multiple of agent.interval; default: 1")
    parser.add_argument("--workload", choices=NAMES, action="append",
                        help="default: all")
    parser.add_argument("--older-kernel", action="store_true",
                        help="trace exit_group, as before Linux 6.16")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.window < 0.5:
        parser.error("a window takes half a second or more")
    if os.geteuid() != 0:
        parser.error("run it as root, as the service's tracepoints need that")
    return arguments


def measure_window(workload, seconds, services):
    def services_cpu():
        return sum(usage.cpu_seconds(each.pid) for each in services)

    # Reading that holds up a rank too, so it stays outside the other two.
    cpu = services_cpu()
    workload.read()
    before = time.monotonic(), workload.waited_seconds(), cpu
    time.sleep(seconds)
    after = time.monotonic(), workload.waited_seconds(), services_cpu()
    marks = workload.read()
    if len(marks) < 3:
        sys.exit("the job has stopped advancing")
    wall, waited, cpu = (b - a for a, b in zip(before, after))

    def step(first, last):
        return (last[1] - first[1]) / (last[0] - first[0])

    return Window(step(marks[0], marks[-1]),
                  report.median(map(step, marks, marks[1:])),
                  waited / wall, cpu / wall)


def check_watch(site, job):
    events = sum(
        os.path.realpath(link).endswith("[perf_event]")
        for link in Path(f"/proc/{site.agent.pid}/fd").iterdir())
    # One for each CPU and kind of record. Samples and tripwires are fewer.
    if events < 6 * os.cpu_count():
        sys.exit(f"the agent lacks its tracepoints:\n{site.agent.stderr}")
    if site.report(job)["incidents"]:
        sys.exit("the healthy job has an incident")


def measure_watched(site, workload, seconds):
    job = site.watch(RANKS)
    time.sleep(START_UP_SECONDS)
    start_up_cpu = usage.cpu_seconds(site.agent.pid)
    window = measure_window(workload, seconds, [site.daemon, site.agent])
    check_watch(site, job)
    site.unwatch()
    time.sleep(CALM_SECONDS)
    return window, start_up_cpu


def measure_round(site, workload, seconds, dice):
    parts = {}
    for name in dice.sample(["watched", "unwatched", "control"], 3):
        if name == "watched":
            parts[name], parts["start_up_cpu"] = measure_watched(
                site, workload, seconds)
        else:
            parts[name] = measure_window(workload, seconds, [site.daemon])
    return Round(**parts)


def measure_settled(site, workload, seconds):
    """Pairs of a watched and an unwatched window. Those lie too far apart to
    compare the job's speed, which drifts, but its waits for a CPU do not."""
    def windows(services):
        return [measure_window(workload, seconds, services)
                for _ in range(SETTLED_WINDOWS)]

    unwatched = windows([site.daemon])
    job = site.watch(RANKS)
    time.sleep(SETTLE_SECONDS)
    watched = windows([site.daemon, site.agent])
    check_watch(site, job)
    site.unwatch()
    return list(zip(watched, unwatched))


def measure(site, name, arguments, dice):
    end = time.monotonic() + arguments.seconds
    workload = Workload(site.sandbox, name)
    rounds = []
    while len(rounds) < 2 or time.monotonic() < end:
        rounds.append(measure_round(site, workload, arguments.window, dice))
    settled = measure_settled(site, workload, arguments.window)
    workload.stop()
    return rounds, settled


def ratio(rounds, arm, figure):
    return interval(getattr(getattr(each, arm), figure)
                    / getattr(each.unwatched, figure) - 1 for each in rounds)


def print_results(results):
    totals, parts, later = [], [], []
    for name, (rounds, settled) in results.items():
        slowdown = ratio(rounds, "watched", "mean")
        step = report.median([each.unwatched.mean for each in rounds])
        totals.append([NAMES[name], f"{step * 1e6:.2f} us", len(rounds),
                       slowdown, ratio(rounds, "control", "mean"),
                       slowdown.judge(LIMIT_PERCENT)])
        start_up = report.median([each.start_up_cpu for each in rounds])
        parts.append([
            NAMES[name], ratio(rounds, "watched", "median"),
            interval(each.watched.waited - each.unwatched.waited
                     for each in rounds),
            interval(each.watched.cpu - each.unwatched.cpu for each in rounds),
            f"{start_up * 1e3:.0f} ms"])
        waits = interval(on.waited - off.waited for on, off in settled)
        later.append([NAMES[name], waits,
                      interval(on.cpu - off.cpu for on, off in settled),
                      waits.judge(LIMIT_PERCENT)])
    print("\nBy the job's own clock, with 95% confidence intervals. UNRESOLVED "
          "means that the noise allows either answer.\n")
    print(report.table(["workload", "step", "pairs", "slow-down", "control",
                        f"under {LIMIT_PERCENT}%"], totals))
    print("\nWhat the agent adds in its second second, in parts:\n")
    print(report.table(["workload", "to the median step",
                        "to ranks' waits for a CPU",
                        "CPU of agent and daemon, of one core",
                        "agent's CPU at its start"], parts))
    print(f"\nAnd after {SETTLE_SECONDS} s:\n")
    print(report.table(["workload", "to ranks' waits for a CPU",
                        "CPU of agent and daemon, of one core",
                        f"waits under {LIMIT_PERCENT}%"], later))


def main():
    arguments = parse_arguments()
    dice = random.Random(arguments.seed)
    print(report.hardware(), flush=True)
    with installation(arguments.build) as site:
        if arguments.older_kernel:
            print("The agent traces exit_group, as before Linux 6.16.")
            site.agent_prefix = OLDER_KERNEL
        print_results({name: measure(site, name, arguments, dice)
                       for name in arguments.workload or NAMES})


if __name__ == "__main__":
    main()
