"""Other work, which competes with the watched jobs for cores and disk."""
import contextlib
import os
import signal
import subprocess

LOOPS_PER_CORE = 2
WRITE = "dd if=/dev/zero of=ballast bs=1M count=64 conv=fsync status=none"


@contextlib.contextmanager
def overload(directory):
    """Busy loops, and a writer that keeps flushing a file in `directory`."""
    loops = [":"] * (LOOPS_PER_CORE * len(os.sched_getaffinity(0)))
    # They also stop by themselves if we are killed.
    processes = [
        subprocess.Popen(["sh", "-c", f"while kill -0 $PPID; do {work}; done"],
                         cwd=directory, start_new_session=True)
        for work in (*loops, WRITE)]
    try:
        yield
    finally:
        for process in processes:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
