"""Time merging, diagnosing, encoding and rendering hangs of a large world."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from lib import report

RANKS_PER_NODE = 128
LAYOUTS = ["block", "round-robin", "shuffled"]
HANGS = {
    "stuck": "one rank computes",
    "scattered": "ranks wait at 32 places",
    "ring": "probe: a ring of sends",
    "absent": "probe: one rank misses a collective",
    "mismatch": "probe: one rank in another collective",
}
TARGET_MS = 1000
SCREEN_LINES = 23


def measure(build, layout, hang, nodes):
    done = subprocess.run(
        [build / "tests" / "bench_million", layout, hang, str(nodes)],
        stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"million: {hang} in the {layout} layout was not measured")
    costs = json.loads(done.stdout)
    costs["ms"] = (costs["diagnose_ms"] + costs["encode_ms"]
                   + costs["render_ms"])
    costs["lines"] = len(costs["text"].splitlines())
    return costs


def row(build, layout, hang, nodes):
    tenth = measure(build, layout, hang, nodes // 10)
    whole = measure(build, layout, hang, nodes)
    return [HANGS[hang], layout, tenth["ms"], whole["ms"],
            round(whole["added_kib"] / 1024),
            f"{whole['json_bytes'] / 2**20:.1f}", whole["lines"],
            report.verdict(whole["ms"] < TARGET_MS
                           and whole["lines"] <= SCREEN_LINES)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--nodes", type=int, default=7813,
                        help="of 128 ranks each; 20 to 32768 (%(default)s)")
    parser.add_argument("--layout", choices=LAYOUTS, action="append")
    parser.add_argument("--hang", choices=HANGS, action="append")
    args = parser.parse_args()
    if not 20 <= args.nodes <= 32768:
        parser.error("--nodes takes 20 to 32768")
    ranks = args.nodes * RANKS_PER_NODE
    rows = [row(args.build, layout, hang, args.nodes)
            for hang in args.hang or HANGS
            for layout in args.layout or LAYOUTS]
    print(report.hardware(), end="\n\n")
    print(report.table(
        ["hang", "layout", "ms for a tenth", f"ms for {ranks:,} ranks",
         "memory, MiB", "JSON, MiB", "lines",
         f"under {TARGET_MS} ms, {SCREEN_LINES} lines"], rows))


if __name__ == "__main__":
    main()
