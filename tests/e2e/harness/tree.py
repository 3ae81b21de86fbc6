"""The processes that this test session started, and no others."""
import contextlib
import ctypes
import os
import signal
import time
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans():
    """Keeps processes whose parents die among our descendants."""
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), "becoming a subreaper")


def _read(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:
        return ""


def _stat(pid):
    """The fields after the command's name; none if the process is gone."""
    return _read(pid, "stat").rpartition(")")[2].split()


def state(pid):
    """The kernel's letter, such as "T" for stopped, or None if gone."""
    fields = _stat(pid)
    return fields[0] if fields else None


def alive(pid):
    return state(pid) not in (None, "Z", "X")


def arguments(pid):
    return _read(pid, "cmdline").split("\0")[:-1]


def environment(pid):
    pairs = (item.partition("=") for item in _read(pid, "environ").split("\0"))
    return {name: value for name, _, value in pairs}


def program(pid):
    """The file name of the executable, or None if the process is gone."""
    try:
        return Path(os.readlink(f"/proc/{pid}/exe")).name
    except OSError:
        return None


def descendants(ancestor):
    """Parents come before their children."""
    children = {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        fields = _stat(pid)
        if fields:
            children.setdefault(int(fields[1]), []).append(pid)
    found = [ancestor]
    for pid in found:
        found.extend(children.get(pid, []))
    return found[1:]


def kill_descendants():
    """Kills and reaps all of them, also those that are forking meanwhile."""
    deadline = time.monotonic() + 30
    while pids := descendants(os.getpid()):
        assert time.monotonic() < deadline, f"processes {pids} do not die"
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        for pid in pids:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(pid, os.WNOHANG)
        time.sleep(0.01)
