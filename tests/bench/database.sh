#!/bin/bash
# The size of a large cluster's database over time, and its queries' speed.
# Usage: database.sh BUILD_DIRECTORY [--help]
set -euo pipefail
PYTHONPATH=$(dirname "${BASH_SOURCE[0]}") exec /usr/bin/python3 -B -m database.run "$@"
