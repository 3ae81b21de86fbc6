#!/bin/bash
# Kills the daemon and the agent at random, and checks that nothing is lost.
# Usage: kills.sh BUILD_DIRECTORY [OPTION]...   (--help lists them)
set -euo pipefail
here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
export PYTHONPATH=$here:$here/../e2e
exec /usr/bin/python3 -m kills "$@"
