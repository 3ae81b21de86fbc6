#!/bin/bash
# The cost of diagnosing a hang across a million ranks, in one process.
# Usage: million.sh BUILD_DIRECTORY [--help]
set -euo pipefail
PYTHONPATH=$(dirname "${BASH_SOURCE[0]}") exec /usr/bin/python3 -B -m million.run "$@"
