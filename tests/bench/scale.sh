#!/bin/bash
# One daemon under the load of a large cluster. See docs/scale.md.
# Usage: scale.sh BUILD_DIRECTORY [--help | OPTION...]
set -euo pipefail
PYTHONPATH=$(dirname "${BASH_SOURCE[0]}") exec /usr/bin/python3 -B -m scale "$@"
