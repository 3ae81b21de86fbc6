#!/bin/bash
# Counts jobpulse's alarms on healthy MPI jobs.
# Usage: healthy.sh BUILD_DIRECTORY [--help | OPTION...]
set -euo pipefail
here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")

PYTHONPATH=$here:$here/../e2e exec /usr/bin/python3 -m accuracy.healthy "$@"
