"""CPU time and resident memory of a process and its descendants.

Pids are those of the caller's PID namespace, which /proc must show.
"""

import ctypes
import os
import time
from collections import namedtuple
from pathlib import Path

Memory = namedtuple("Memory", "rss pss")  # in bytes

_LIBC = ctypes.CDLL(None)


def _read(path):
    """The text of a file in /proc, or '' if its process is gone."""
    try:
        return Path(path).read_text(errors="replace")
    except (FileNotFoundError, ProcessLookupError):
        return ""


def tree(pid):
    """pid, and then its descendants."""
    found = [pid]
    for parent in found:
        try:
            threads = os.listdir(f"/proc/{parent}/task")
        except (FileNotFoundError, ProcessLookupError):
            continue
        for tid in threads:
            found += map(
                int, _read(f"/proc/{parent}/task/{tid}/children").split())
    return found


def own_cpu_seconds(pid):
    """Of one process and all threads it has had, to the nanosecond."""
    clock = ctypes.c_int()
    if _LIBC.clock_getcpuclockid(pid, ctypes.byref(clock)) != 0:
        return 0.0
    try:
        return time.clock_gettime(clock.value)
    except OSError:
        return 0.0


def _reaped_cpu_seconds(pid):
    fields = _read(f"/proc/{pid}/stat").rpartition(")")[2].split()
    return sum(map(int, fields[13:15])) / os.sysconf("SC_CLK_TCK")


def cpu_seconds(pid):
    """User and system time of the tree so far.

    Descendants that have exited and were waited for count too. The kernel
    gives their total in clock ticks, so it may be up to 20 ms short.
    """
    return sum(own_cpu_seconds(member) + _reaped_cpu_seconds(member)
               for member in tree(pid))


def memory(pid):
    """The sums over the tree. RSS counts a shared page once for each process
    that maps it; PSS divides it among all of them, outsiders included."""
    totals = {"Rss:": 0, "Pss:": 0}
    for member in tree(pid):
        for line in _read(f"/proc/{member}/smaps_rollup").splitlines():
            name, value = line.split()[:2]
            if name in totals:
                totals[name] += int(value) * 1024
    return Memory(totals["Rss:"], totals["Pss:"])
