"""One real jobpulsed under the load of a large cluster, on loopback."""

import argparse
import signal
import sys
import time
from pathlib import Path

from lib import report
from scale import checks, trials
from scale.rig import Failure, Rig

MAX_CORES = 1
MAX_BYTES = 512e6
MAX_QUERY = 0.1
MAX_RECONNECT = 30
MAX_VERDICT = 2

PARTS = ["hold", "query", "restart", "end", "block", "round-robin", "cancel"]


def numbers(text):
    return [int(word) for word in text.split(",")]


def parse():
    parser = argparse.ArgumentParser(
        prog="scale.sh", description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("build", type=lambda text: Path(text).resolve(),
        help="the build directory")
    add("--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART",
        help="the parts to run; cancel ends the hung jobs")
    add("--nodes", type=numbers, default="100,1000,10000",
        help="sizes of the cluster; all but the last are only held")
    add("--seconds", type=float, default=12, help="for which each is held")
    add("--queries", type=int, default=300, help="of each kind")
    add("--outages", type=numbers, default="2,15",
        help="seconds for which the daemon is down, at each restart")
    add("--hang-nodes", type=int, default=7813, help="of the job that hangs")
    add("--set", action="append", default=[], metavar="KEY=VALUE",
        help="a setting of the daemon")
    options = parser.parse_args()
    options.settings = dict(each.split("=", 1) for each in options.set)
    return options


def row(figure, value, limit, unit, scale=1, digits=0):
    def text(number):
        return f"{number * scale:,.{digits}f} {unit}"

    if limit is None:
        return figure, text(value), "", ""
    return figure, text(value), text(limit), report.verdict(value <= limit)


def memory_row(figure, rig):
    return row(f"Peak memory {figure}", rig.peak_memory(), MAX_BYTES, "MB",
               1e-6)


def query_rows(rig, count):
    times, steady = trials.query(rig, count)
    for name, values in times.items():
        yield row(f"`{name}`, 99th percentile of {count} (median "
                  f"{report.median(values) * 1000:.0f}, slowest "
                  f"{max(values) * 1000:.0f})",
                  report.percentile(values, 99), MAX_QUERY, "ms", 1000)
    yield row("CPU during the queries", steady.cores, MAX_CORES, "cores",
              digits=2)
    yield memory_row("after them", rig)


def restart_rows(rig, outages):
    for outage in outages:
        times = trials.restart(rig, outage)
        yield row(f"All agents back after an outage of {outage} s",
                  times.connected, MAX_RECONNECT, "s", digits=1)
        yield row("The list of jobs is right again", times.known,
                  MAX_RECONNECT, "s", digits=1)
    yield memory_row("of the restarted daemon", rig)


def end_rows(rig):
    ranks = rig.tell("jobs")[0]["ranks"]
    slowest = trials.end_largest(rig)
    yield row(f"Slowest `GET overview` while a job of {ranks:,} ranks ends",
              slowest.overview, None, "ms", 1000)
    yield row("Slowest `GET jobs/ID` of that job", slowest.report, None, "ms",
              1000)
    yield memory_row("after that", rig)


def growth_rows(growth):
    """Of the latest size against the one before."""
    if len(growth) < 2:
        return
    (few, _, before, less), (many, _, after, more) = growth[-2:]
    for name, factor in (("CPU", after.cores / before.cores),
                         ("memory", more / less)):
        yield row(f"Growth of {name} from {few:,} to {many:,} nodes", factor,
                  many / few, "times", digits=1)


def run_cluster(options, nodes, parts, growth):
    with Rig(options.build, nodes, "mix", options.settings) as rig:
        checks.await_all_jobs(rig)
        jobs = len(rig.tell("jobs"))
        rig.tell("churn")
        if "hold" in parts:
            steady = trials.hold(rig, options.seconds)
            growth.append((nodes, jobs, steady, rig.peak_memory()))
            yield row(f"CPU for {nodes:,} nodes", steady.cores, MAX_CORES,
                      "cores", digits=3)
            yield from growth_rows(growth)
        if "query" in parts:
            yield from query_rows(rig, options.queries)
        rig.tell("calm")
        if "restart" in parts:
            yield from restart_rows(rig, options.outages)
        if "end" in parts:
            yield from end_rows(rig)
        checks.check_every_rank(rig)
        checks.check_no_alarm(rig)


def run_hang(options, layout):
    with Rig(options.build, options.hang_nodes, layout,
             options.settings) as rig:
        checks.check_every_rank(rig)
        ranks = rig.tell("jobs")[0]["ranks"]
        hang = trials.hang(rig)
        yield row(f"Verdict on {ranks:,} ranks, {layout}, after the last "
                  f"reply ({hang.reply_bytes:,.0f} bytes each)",
                  hang.after_last, MAX_VERDICT, "s", digits=2)
        yield row("The same, after the round's first reply", hang.after_first,
                  None, "s", digits=2)
        yield row("The same, after the hang began", hang.after_onset, None,
                  "s", digits=1)
        yield memory_row("by then", rig)
        if "cancel" in options.only:
            yield from end_rows(rig)


def growth_table(growth):
    return report.table(
        ["Nodes", "Jobs", "Messages/s", "Bytes/message", "Jobs ended/s",
         "Cores", "µs/s a node", "Peak MB", "kB a node"],
        [(f"{nodes:,}", f"{jobs:,}", f"{steady.messages:,.0f}",
          f"{steady.bytes / steady.messages:.0f}", f"{steady.ended_jobs:.1f}",
          f"{steady.cores:.3f}", f"{steady.cores / nodes * 1e6:.0f}",
          f"{memory / 1e6:.0f}", f"{memory / nodes / 1e3:.0f}")
         for nodes, jobs, steady, memory in growth])


def measure(options, growth):
    asked = set(options.only)
    for nodes in options.nodes[:-1] if "hold" in asked else []:
        yield from run_cluster(options, nodes, {"hold"}, growth)
    if asked & {"hold", "query", "restart", "end"}:
        yield from run_cluster(options, options.nodes[-1], asked, growth)
    for layout in "block", "round-robin":
        if layout in asked:
            yield from run_hang(options, layout)


def main():
    options = parse()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(report.hardware(), end="\n\n", flush=True)
    growth, rows, began = [], [], time.monotonic()
    try:
        for each in measure(options, growth):
            rows.append(each)
            print(f"{time.monotonic() - began:3.0f} s  {each[0]}: {each[1]}",
                  file=sys.stderr)
    except Failure as failure:
        sys.exit(f"scale: {failure}")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        if growth:
            print(growth_table(growth), end="\n\n")
        print(report.table(["Figure", "Measured", "Target", ""], rows))


main()
