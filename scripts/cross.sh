#!/bin/bash
# usage: scripts/cross.sh BUILD_DIR [--all]
# Compiles for aarch64 what depends on the architecture, or with --all every
# source of the product, and links the probe. BUILD_DIR has generated headers.
set -euo pipefail
build=$1
compiler=aarch64-linux-gnu-gcc
objects=$build/aarch64
marks='__x86_64__|__aarch64__|__asm__|\bSYS_[a-z]|jobpulse\.h"'

# The libraries' headers are this machine's, and come after the target's libc.
read -ra libraries <<<"$(pkg-config --cflags-only-I pmix)"
flags=(-std=gnu11 -D_GNU_SOURCE '-DJOBPULSE_VERSION="0"' -fPIC
    -Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes -Werror
    -I. -isystem "$build/generated" "${libraries[@]}"
    -idirafter "/usr/include/$(gcc -print-multiarch)")

mapfile -t sources < <(find agent cli common daemon probe -name '*.c')
if [[ ${2:-} == --all ]]; then
    flags+=(-O2)
else
    mapfile -t sources < <({
        grep -lE "$marks" "${sources[@]}"
        find agent/arch probe -name '*.c'
    } | sort -u)
fi

rm -rf "$objects"
mkdir -p "$objects"
for source in "${sources[@]}"; do
    printf '%s\n' "$source" -o "$objects/${source//\//-}.o"
done | xargs -d '\n' -n 3 -P "$(nproc)" "$compiler" "${flags[@]}" -c
"$compiler" -shared -pthread -o "$objects/libjobpulse-probe.so" \
    -Wl,-z,defs,--version-script=probe/exports.map "$objects"/probe-*.o -ldl
echo "compiled ${#sources[@]} files for aarch64, and linked the probe"
