#!/bin/bash
# What the agent costs a node, beside prometheus-process-exporter.
# Usage: agent.sh BUILD_DIRECTORY [OPTION]...   (--help lists them)
set -euo pipefail
PYTHONPATH=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
export PYTHONPATH
exec /usr/bin/python3 -m agent "$@"
