"""Fill databases with the jobs of 10,000 nodes, on a virtual clock and under
the default retention. They go into TMPDIR, and take up to 1.1 GiB."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from lib import report

MIB = 2**20
TARGET_MS = 100
LEVEL = 1.05  # of the size on the day when deleting began


def fill(args, jobs_a_day, days):
    with tempfile.TemporaryDirectory(prefix="jobpulse-bench.") as home:
        done = subprocess.run(
            [args.build / "tests" / "bench_database", Path(home, "bench.db"),
             str(jobs_a_day), str(days), str(args.incidents)],
            stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        sys.exit("database: filling it failed")
    run = json.loads(done.stdout) | dict(jobs_a_day=jobs_a_day, days=days)
    if run["jobs"] + run["expired"] != jobs_a_day * days:
        sys.exit("database: jobs are missing from the store and its totals")
    return run


def size_row(run):
    kept_days = run["jobs"] / run["jobs_a_day"]
    full = min(int(kept_days), run["days"] - 1)
    sizes = run["sizes"]
    levels = (report.verdict(max(sizes) <= LEVEL * sizes[full])
              if full < run["days"] - 1 else "too short to tell")
    return [f"{run['jobs_a_day']:,}", run["days"], f"{kept_days:.0f}",
            f"{run['bytes'] / run['jobs'] / 1024:.2f}",
            *(f"{size / MIB:,.1f}" for size in
              (sizes[full // 2], sizes[full], sizes[-1], max(sizes))),
            f"{report.median(run['steps_ms']):.0f}, "
            f"{report.percentile(run['steps_ms'], 99)}, "
            f"{max(run['steps_ms'])}", levels]


def print_sizes(runs):
    print(report.table(
        ["jobs a day", "days", "days kept", "KiB a job", "MiB half way",
         "MiB when full", "MiB at the end", "MiB at most",
         "pruning step, ms: median, p99, most", "levels off"],
        map(size_row, runs)), end="\n\n")
    run = runs[-1]
    daily = run["bytes"] / run["jobs"] * run["jobs_a_day"] / 2**30
    print(f"At {run['jobs_a_day']:,} jobs a day, retention holds the database "
          f"to {run['max_bytes'] / 2**30:.1f} GiB. Without that, by "
          "multiplying: "
          f"{daily * run['max_days']:.1f} GiB would hold {run['max_days']} "
          f"days, and {daily * 365:.1f} GiB a year.", end="\n\n")


def question_row(question):
    times = question["ms"]
    p99 = report.percentile(times, 99)
    return [question["label"], question["rows"], f"{report.median(times):.0f}",
            p99, max(times), report.verdict(p99 <= TARGET_MS)]


def print_questions(run):
    print(f"With {run['jobs']:,} jobs and {run['incidents']:,} incidents, the "
          f"check at the daemon's start takes {run['check_ms']:,} ms. Reading "
          f"them in for the history takes {run['prepare_ms']:,} ms and "
          f"{run['added_kib'] / 1024:.0f} MiB. After that, asked "
          f"{len(run['questions'][0]['ms'])} times each:", end="\n\n")
    print(report.table(
        ["question", "rows", "median ms", "p99 ms", "most ms",
         f"p99 within {TARGET_MS} ms"], map(question_row, run["questions"])))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--jobs", type=int, default=10000,
                        help="a day (%(default)s)")
    parser.add_argument("--days", type=int, default=22,
                        help="at that rate (%(default)s)")
    parser.add_argument("--slow-days", type=int, default=365,
                        help="at a hundredth of it; 0 for none (%(default)s)")
    parser.add_argument("--incidents", type=int, default=2,
                        help="in a hundred jobs (%(default)s)")
    args = parser.parse_args()
    if args.jobs < 100 or args.days < 1 or args.slow_days < 0:
        parser.error("it takes at least 100 jobs a day, and one day")
    plans = [(args.jobs // 100, args.slow_days), (args.jobs, args.days)]
    runs = [fill(args, *plan) for plan in plans if plan[1] > 0]
    print(report.hardware(), end="\n\n")
    print_sizes(runs)
    print_questions(runs[-1])


if __name__ == "__main__":
    main()
