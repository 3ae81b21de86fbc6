#!/bin/bash
# A dump of every thread of a LAMMPS job, against gdb and eu-stack.
# Usage: dump.sh BUILD_DIRECTORY [--help | OPTION...]
set -euo pipefail
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")

PYTHONPATH=$here:$here/../e2e exec /usr/bin/python3 -B -m dump "$@"
