#!/bin/bash
# How the time and memory of `jobpulse analyze` grow from 10 MB to 100 MB.
# Usage: analyze.sh BUILD_DIRECTORY
set -euo pipefail
jobpulse=$(realpath "$1")/bin/jobpulse
trace=$(dirname "${BASH_SOURCE[0]}")/../e2e/traces/real/gdb-ranks/rank1.txt
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Each shape of input is endless.
job_log() {
    awk '{ trace[NR] = $0 } END {
        for (step = 0; ; step++) {
            rank = step % 64
            for (i = 0; i < 200; i++)
                print rank ": step " step " residual 1.2e-06, writing fields"
            for (i = 1; i <= NR; i++)
                print rank ": " trace[i]
        } }' "$trace"
}

one_line() {
    job_log | tr '\n' ' '
}

new_labels() {
    awk 'BEGIN { for (i = 0; ; i++) print "[cn" i ":5100] step 1 residual 0.5" }'
}

# measure SHAPE MEGABYTES: prints the seconds of CPU, and the peak in KiB.
measure() {
    { cat "$trace" && head -c "$(($2 * 1000000))" <("$1"); } >"$work/input"
    /usr/bin/time -o "$work/time" -f '%U %S %M' \
        "$jobpulse" analyze "$work/input" >/dev/null 2>"$work/errors" || true
    sed "s/^/$1, $2 MB: /" "$work/errors" >&2
    tail -n 1 "$work/time" | awk '{ print $1 + $2, $3 }'
}

printf '%-12s %9s %9s %6s %12s\n' input '10 MB' '100 MB' ratio 'peak memory'
for shape in job_log one_line new_labels; do
    echo "$shape $(measure "$shape" 10) $(measure "$shape" 100)" | awk '{
        printf "%-12s %7.2f s %7.2f s %6.1f %8d MiB\n",
            $1, $2, $4, $4 / $2, $5 / 1024 }'
done
