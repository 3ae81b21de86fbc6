#!/bin/bash
# boot.sh NAME STAGE STATE CONTROLLER...: a host's process 1, in new namespaces.
# Of the machine's /tmp it keeps STAGE, as the shared file system. The host
# lives until its standard input closes, so it cannot outlive the tests.
set -eu
name=$1 stage=$2 state=$3

(($$ == 1)) || { echo "boot.sh runs only in a new PID namespace" >&2; exit 1; }
hostname "$name"
ip link set lo up

mount -t tmpfs -o mode=755 tmpfs /run
mkdir /run/stage /run/jobpulse
mount --bind "$stage" /run/stage
for directory in /tmp /var/tmp /dev/shm; do
    mount -t tmpfs tmpfs $directory
done
mkdir "$stage"
mount --bind /run/stage "$stage"
umount /run/stage

mount -t overlay -o "lowerdir=$state/etc:/etc" overlay /etc
mount --bind "$state/jobpulse" /etc/jobpulse
mount --bind "$stage/bin" /usr/local/bin

# This host's interfaces, and its own part of the cgroup tree.
mount -t sysfs sysfs /sys
mount -t tmpfs tmpfs /sys/fs/cgroup
for controller in "${@:4}"; do
    directory=/sys/fs/cgroup/$controller
    mkdir "$directory"
    if [[ $controller == unified ]]; then
        mount -t cgroup2 cgroup2 "$directory"
    else
        mount -t cgroup -o "$controller" cgroup "$directory"
    fi
done

echo booted
# While bash waits for a child, it also reaps orphans.
cat >/dev/null
exit 0
