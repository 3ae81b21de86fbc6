"""What jobpulse-agent and its workers cost a node, beside
prometheus-process-exporter. It needs root, as the service does."""

import argparse
import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from agent import jobs
from lib import report

MB = 1e6
MOST_CPU, MOST_IDLE_CPU, MOST_RSS, LEAST_RATIO = 0.0025, 0.0002, 16 * MB, 10


def parse_arguments():
    names = ["idle", *jobs.LOADS]
    parser = argparse.ArgumentParser(prog="./dev bench agent",
                                     description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--loads", nargs="+", choices=names, default=names,
                        help="what the node runs, in turn (default: all)")
    parser.add_argument("--ranks", type=int, default=128,
                        help="of each job (default: %(default)s)")
    parser.add_argument("--seconds", type=int, default=15,
                        help="of each measurement (default: %(default)s)")
    parser.add_argument("--settle", type=int, default=60,
                        help="the most seconds to wait before one; below 34, "
                             "it includes work of the job's start")
    arguments = parser.parse_args()
    if arguments.ranks < 2 or arguments.seconds < 2:
        parser.error("--ranks and --seconds must be 2 or more")
    if os.geteuid() != 0:
        parser.error("only root can run the agent as the service does")
    return arguments


def measure(names, arguments):
    with tempfile.TemporaryDirectory(prefix="jobpulse-bench-") as home:
        orders = {"build": str(arguments.build.resolve()), "home": home,
                  "names": names, "ranks": arguments.ranks,
                  "seconds": arguments.seconds, "settle": arguments.settle}
        run = subprocess.run(
            ["unshare", "--pid", "--mount-proc", "--kill-child",
             sys.executable, "-m", "agent.measure", json.dumps(orders)],
            stdout=subprocess.PIPE)
    if run.returncode != 0:
        sys.exit(1)
    return json.loads(run.stdout)


def measure_all(arguments):
    results = measure(["idle"], arguments) if "idle" in arguments.loads else {}
    names = [name for name in jobs.LOADS if name in arguments.loads]
    for _, phases in itertools.groupby(names,
                                       lambda name: jobs.LOADS[name].program):
        results |= measure(list(phases), arguments)
    return results


def ratio(figures):
    return figures["exporter"]["cpu"] / figures["agent"]["cpu"]


def cost_row(name, figures):
    agent = figures["agent"]
    own = [f"{agent['cpu']:.3%}", f"{agent['rss'] / MB:.1f} MB",
           f"{agent['pss'] / MB:.1f} MB"]
    if name == "idle":
        return ["none", *own, "", ""]
    exporter = figures["exporter"]
    return [jobs.LOADS[name].title, *own,
            f"{exporter['cpu']:.1%}, {exporter['rss'] / MB:.0f} MB",
            f"{figures['steps']:.0f}"]


def start_row(name, figures):
    return [name, f"{figures['seconds']:.0f} s",
            f"{figures['cpu'] * figures['seconds']:.2f} s",
            f"{figures['rss'] / MB:.1f} MB"]


def target_rows(name, figures):
    agent = figures["agent"]
    if name == "idle":
        return [("CPU, idle", f"{agent['cpu']:.3%}", f"{MOST_IDLE_CPU:.2%}",
                 agent["cpu"] <= MOST_IDLE_CPU)]
    if not jobs.LOADS[name].advances:
        return []
    return [(f"CPU, {name}", f"{agent['cpu']:.3%}", f"{MOST_CPU:.2%}",
             agent["cpu"] <= MOST_CPU),
            (f"RSS, {name}", f"{agent['rss'] / MB:.1f} MB",
             f"{MOST_RSS / MB:.0f} MB", agent["rss"] <= MOST_RSS),
            (f"share of the exporter's CPU, {name}", f"1/{ratio(figures):.0f}",
             f"1/{LEAST_RATIO}", ratio(figures) >= LEAST_RATIO)]


def main():
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    jobs.build(arguments.build / "bench")
    print(report.hardware(), flush=True)
    results = measure_all(arguments)
    starts = [start_row(name.split()[1], results.pop(name))
              for name in list(results) if name.startswith("start")]
    print("", report.table(
        [f"{arguments.ranks} ranks", "agent's CPU", "RSS", "PSS", "exporter",
         "steps/s"],
        [cost_row(*result) for result in results.items()]), sep="\n")
    if starts:
        print("", report.table(["start of", "first", "agent's CPU", "peak RSS"],
                               starts), sep="\n")
    targets = [(*row, report.verdict(holds)) for result in results.items()
               for *row, holds in target_rows(*result)]
    if targets:
        print("", report.table(["figure", "measured", "at most", "target"],
                               targets), sep="\n")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
