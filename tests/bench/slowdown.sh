#!/bin/bash
# How much the agent slows LAMMPS and latency-bound loops down.
# Usage: slowdown.sh BUILD_DIRECTORY [--help | OPTION...]
set -euo pipefail
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")

PYTHONPATH=$here:$here/../e2e exec /usr/bin/python3 -B -m slowdown "$@"
