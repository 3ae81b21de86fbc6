"""Lets an application tell jobpulse its steps and long phases.

It needs only the standard library, and does nothing visible when jobpulse is
absent. The calls suit any thread. docs/steps.md is the manual. The page that
they write is the one of jobpulse.h, which C and Fortran code shares.
"""
import contextlib
import ctypes
import os
import sys
import threading
import time
from typing import Dict, Iterator, Optional

if sys.platform == "linux":
    import fcntl
    import resource

__all__ = ["step", "steps_done", "phase", "phase_begin", "phase_end"]

_PAGE_NAME = "jobpulse-steps"
_MAGIC = 0x4A505354
_VERSION = 1
_NAME_BYTES = 64


class _Phase(ctypes.Structure):
    _fields_ = [("serial", ctypes.c_int64), ("thread", ctypes.c_int64),
                ("seconds", ctypes.c_double),
                ("name", ctypes.c_char * _NAME_BYTES)]


class _Page(ctypes.Structure):
    _fields_ = [("magic", ctypes.c_int32), ("version", ctypes.c_int32),
                ("owner", ctypes.c_int64), ("changes", ctypes.c_int64),
                ("step", ctypes.c_int64), ("done", ctypes.c_int64),
                ("serial", ctypes.c_int64), ("excess", ctypes.c_int64),
                ("phases", _Phase * 16)]


# By pid, so that the child of a fork starts afresh.
_pages: Dict[int, Optional[_Page]] = {}


def _take(directory: int) -> None:
    """Gives up after 0.1 s, so that nothing can deadlock."""
    for _ in range(1000):
        try:
            fcntl.flock(directory, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        except BlockingIOError:
            time.sleep(0.0001)


@contextlib.contextmanager
def _lock() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            directory = os.open("/proc/self/fd", os.O_RDONLY)
            stack.callback(os.close, directory)
            _take(directory)
            stack.callback(fcntl.flock, directory, fcntl.LOCK_UN)
        yield


def _find() -> Optional[int]:
    """The descriptor of the process's page. Closes one that was inherited."""
    for entry in os.listdir("/proc/self/fd"):
        with contextlib.suppress(OSError):
            link = os.readlink(f"/proc/self/fd/{entry}")
            if link != f"/memfd:{_PAGE_NAME} (deleted)":
                continue
            owner = int.from_bytes(os.pread(int(entry), 8, 8), sys.byteorder)
            if owner == os.getpid():
                return int(entry)
            if owner:
                os.close(int(entry))
    return None


def _create(libc: ctypes.CDLL) -> int:
    if 0 <= resource.getrlimit(resource.RLIMIT_FSIZE)[0] < ctypes.sizeof(_Page):
        raise OSError("the page would pass the limit on a file's size")
    # Many builds of Python lack os.memfd_create().
    close_on_exec = 1
    fd = int(libc.memfd_create(_PAGE_NAME.encode(), close_on_exec))
    if 0 <= fd <= 2:  # or what is printed would land on the page
        low = fd
        try:
            fd = fcntl.fcntl(low, fcntl.F_DUPFD_CLOEXEC, 3)
        finally:
            os.close(low)
    os.pwrite(fd, bytes(_Page(_MAGIC, _VERSION, os.getpid())), 0)
    return fd


def _attach() -> Optional[_Page]:
    read_write, shared = 3, 1
    libc = ctypes.CDLL(None)
    libc.mmap.restype = ctypes.c_ssize_t
    with _lock():
        fd = _find()
        if fd is None:
            fd = _create(libc)
    # The mmap module would keep a descriptor of its own.
    address = libc.mmap(None, ctypes.c_size_t(ctypes.sizeof(_Page)),
                        read_write, shared, fd, ctypes.c_long(0))
    return None if address == -1 else _Page.from_address(address)


def _page() -> Optional[_Page]:
    pid = os.getpid()
    if pid not in _pages:
        try:
            _pages[pid] = _attach() if sys.platform == "linux" else None
        except (OSError, AttributeError):
            _pages[pid] = None
    return _pages[pid]


def step(number: int) -> None:
    """The application has reached this step. Any other number than the last
    one is progress."""
    number = int(number)
    page = _page()
    if page and (page.step != number or page.done or not page.changes):
        page.step = number
        page.changes += 1
        page.done = 0


def steps_done() -> None:
    """No more steps are to be expected, until step() is called again."""
    page = _page()
    if page:
        page.done = 1


def phase_begin(name: str, expected_seconds: float = 0) -> None:
    """Asks for the job to be left alone until phase_end(), but for no longer
    than expected_seconds; 0 sets no limit. Phases nest."""
    text = name.encode(errors="replace")[:_NAME_BYTES - 1]
    seconds = float(expected_seconds)
    page = _page()
    if not page:
        return
    with _lock():
        slot = next((each for each in page.phases if not each.serial), None)
        if slot is None:
            page.excess += 1
            return
        slot.name = text
        slot.seconds = seconds
        slot.thread = threading.get_ident()
        page.serial += 1
        slot.serial = page.serial


def phase_end() -> None:
    """Ends the calling thread's latest phase, or else the process's."""
    page = _page()
    if not page:
        return
    thread = threading.get_ident()
    with _lock():
        if page.excess > 0:
            page.excess -= 1
            return
        max(page.phases, key=lambda each: (
            each.serial != 0 and each.thread == thread,
            each.serial)).serial = 0


@contextlib.contextmanager
def phase(name: str, expected_seconds: float = 0) -> Iterator[None]:
    """A phase as a with block, or as a function's decorator."""
    phase_begin(name, expected_seconds)
    try:
        yield
    finally:
        phase_end()
