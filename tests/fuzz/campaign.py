"""Builds and runs the fuzzers one after another, and prints a table."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

TARGETS = sorted(path.stem for path in Path(__file__).parent.glob("*.c"))
COLUMNS = ["target", "runs", "seeds' edges", "edges", "corpus", "peak MB",
           "findings"]
SLOW_SECONDS = 5


def last(pattern, log):
    found = re.findall(pattern, log, re.MULTILINE)
    return f"{int(found[-1]):,}" if found else "-"


def seed_edges(command):
    """What the seeds reach by themselves, whatever the corpus holds."""
    run = subprocess.run([*command, "-runs=0"], stderr=subprocess.PIPE,
                         text=True, errors="replace")
    return last(r"INITED cov: (\d+)", run.stderr)


def fuzz(folder, target, seconds):
    """Returns the target's row of the table, and the inputs that failed."""
    command = [folder / target,
               *(folder / f"{target}.flags").read_text().splitlines()]
    corpus = folder / f"{target}.corpus"
    log_path = folder / f"{target}.log"
    corpus.mkdir(exist_ok=True)
    print(f"{target}: {seconds} s, logging to {log_path}", file=sys.stderr)
    with log_path.open("w") as log_file:
        status = subprocess.run(
            [*command, f"-max_total_time={seconds}", "-print_final_stats=1",
             f"-report_slow_units={SLOW_SECONDS}", corpus],
            stderr=log_file).returncode
    log = log_path.read_text(errors="replace")
    findings = re.findall(r"Test unit written to (.*)", log)
    if status != 0 and not findings:
        findings = [f"exit status {status}"]
    row = [target, last(r"number_of_executed_units: (\d+)", log),
           seed_edges(command), last(r"^#\d+\s.* cov: (\d+)", log),
           last(r"^#\d+\s.* corp: (\d+)", log),
           last(r"peak_rss_mb: +(\d+)", log), str(len(findings))]
    return row, findings


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="./dev fuzz", usage="%(prog)s [--seconds N] [TARGET...]",
        description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--seconds", type=int, default=600, metavar="N",
                        help="for each target; 600 by default")
    parser.add_argument("targets", nargs="*", metavar="TARGET",
                        help=f"any of {', '.join(TARGETS)}; all by default")
    arguments = parser.parse_intermixed_args()
    if arguments.seconds < 1:
        parser.error("--seconds must be 1 or more")
    for target in arguments.targets:
        if target not in TARGETS:
            parser.error(f"'{target}' is none of {', '.join(TARGETS)}")
    return arguments


def main():
    arguments = parse_arguments()
    targets = arguments.targets or TARGETS
    rows = [COLUMNS, ["---"] * len(COLUMNS)]
    failures = []
    print(f"building in {arguments.build}/", file=sys.stderr)
    if subprocess.run(["cmake", "--build", arguments.build, "--parallel",
                       str(os.cpu_count()), "--target",
                       *(f"fuzz_{name}" for name in targets)]).returncode:
        return 1
    for target in targets:
        row, findings = fuzz(arguments.build / "fuzz", target,
                             arguments.seconds)
        rows.append(row)
        failures += [f"{target} failed: {finding}" for finding in findings]
    for row in rows:
        print("|", " | ".join(row), "|")
    return "\n".join(failures) or 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
