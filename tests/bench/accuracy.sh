#!/bin/bash
# Injects faults into real MPI jobs, and scores jobpulse's verdicts.
# Usage: accuracy.sh BUILD_DIRECTORY [--help | OPTION...]
set -euo pipefail
here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")

PYTHONPATH=$here:$here/../e2e exec /usr/bin/python3 -m accuracy.faulty "$@"
