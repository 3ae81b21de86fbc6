"""Sends the agent down the path that it takes on older kernels."""

_SCRIPT = """set -e
cd "${TMPDIR:?}"
top=/sys/kernel/tracing
format=$top/events/sched/sched_process_exit/format
[ -e $format ] || mount -t tracefs tracefs $top
grep -v group_dead $format >exit.format
mount --bind exit.format $format
cd "$OLDPWD"
exec "$@"
"""

# A prefix for a command of root's. In a mount namespace of its own, it finds
# sched_process_exit described as before Linux 6.16, and so traces exit_group.
OLDER_KERNEL = ("unshare", "--mount", "sh", "-c", _SCRIPT, "sh")
