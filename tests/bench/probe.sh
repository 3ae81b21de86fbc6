#!/bin/bash
# What the probe adds to a call and to a ping-pong, on Open MPI and MPICH.
# Usage: probe.sh BUILD_DIRECTORY
set -euo pipefail
build=$(realpath "$1")
here=$(dirname "${BASH_SOURCE[0]}")

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
export UCX_TLS=self,sm

# measure MPI LAUNCHER...
measure() {
    local program=$build/bench/probe-$1

    "mpicc.$1" -O2 -D_GNU_SOURCE -o "$program" "$here/probe.c" -ldl
    printf '\n%s\n' "$1"
    "${@:2}" -n 2 env LD_PRELOAD="$build/bin/libjobpulse-probe.so" "$program"
}

mkdir -p "$build/bench"
measure openmpi mpirun.openmpi --bind-to hwthread --use-hwthread-cpus
measure mpich mpiexec.mpich -iface lo -bind-to hwthread
