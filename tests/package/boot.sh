#!/bin/bash
# Becomes systemd, on a copy of this machine whose changes stay in memory.
# It must be PID 1 of new mount, network, UTS, IPC and cgroup namespaces.
# usage: boot.sh EMPTY_DIRECTORY DIRECTORY_TO_HIDE
set -euo pipefail
(($$ == 1))

mount -t tmpfs tmpfs "$1"
cd "$1"
mkdir upper work root
mount -t overlay -o lowerdir=/,upperdir=upper,workdir=work overlay root
cd root

# The kernel is shared, so its settings are read-only and its devices absent.
mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
mount -t sysfs -o ro sysfs sys
mount -t cgroup2 cgroup2 sys/fs/cgroup
mount -t tmpfs -o mode=755 tmpfs dev
for device in full null random tty urandom zero; do
    touch dev/$device
    mount --bind /dev/$device dev/$device
done
mkdir dev/pts old
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
pivot_root . old
cd /
umount -l /old

[[ ! -d $2 ]] || mount -t tmpfs tmpfs "$2"
mount -t tmpfs tmpfs /tmp
mount -t tmpfs -o mode=755 tmpfs /run

# None of this machine's units but the journal, and empty targets.
units=/lib/systemd/system
mkdir /run/kept /run/empty
cp $units/systemd-journald.{service,socket} /run/kept
mount -t tmpfs -o mode=755 tmpfs $units
mount -t tmpfs -o mode=755 tmpfs /etc/systemd/system
[[ ! -d /usr/local/lib/systemd ]] || rm -r /usr/local/lib/systemd
mv /run/kept/* $units
sed -i '/^Sockets=/d' $units/systemd-journald.service
for target in sysinit basic shutdown network network-online multi-user; do
    printf '[Unit]\nDefaultDependencies=no\n' >$units/$target.target
done
echo Wants=systemd-journald.service >>$units/multi-user.target

# Container images forbid packages to start services, and drop their manuals.
rm -f /usr/sbin/policy-rc.d /etc/dpkg/dpkg.cfg.d/* /var/lib/man-db/auto-update
hostname head
# Slurm resolves no address while 127.0.0.1 is the host's only one.
ip address add 127.0.0.2/8 dev lo
rm -f /etc/hosts /etc/hostname /etc/resolv.conf
echo '127.0.0.1 localhost head' >/etc/hosts

mount --make-rshared /
exec setpriv --bounding-set -sys_module,-sys_time,-sys_boot,-sys_rawio,-syslog \
    env -i container=jobpulse-test SYSTEMD_GENERATOR_PATH=/run/empty \
    /lib/systemd/systemd --system --unit=multi-user.target --log-target=journal
