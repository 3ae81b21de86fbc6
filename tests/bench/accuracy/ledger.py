"""The file that injector.c shares with us: the truth about a job, which owes
nothing to jobpulse. Times are those of time.monotonic()."""
import ctypes
import mmap

CODES = {"loop": 1, "sleep": 2, "skip": 3, "lose": 4}


class _Entry(ctypes.Structure):
    _fields_ = [("pid", ctypes.c_int64), ("last_call", ctypes.c_int64),
                ("fault", ctypes.c_int64), ("fired", ctypes.c_int64),
                ("call", ctypes.c_char * 32)]


class Ledger:
    def __init__(self, path, ranks):
        self._path = path
        path.write_bytes(bytes(ctypes.sizeof(_Entry) * ranks))
        with path.open("r+b") as file:
            memory = mmap.mmap(file.fileno(), 0)
        self._entries = (_Entry * ranks).from_buffer(memory)

    def wrap(self, injector, command):
        """A rank's command with the injector ahead of the probe, so that the
        probe too takes a fault for the application's doing."""
        script = ('export LD_PRELOAD="$1 $LD_PRELOAD" INJECTOR_LEDGER="$2"; '
                  'shift 2; exec "$@"')
        return ["sh", "-c", script, "sh", injector, self._path, *command]

    def pids(self):
        """By rank; 0 until its first call after MPI_Init."""
        return [entry.pid for entry in self._entries]

    def last_calls(self):
        """When each rank last began a call other than a poll, or 0."""
        return [entry.last_call / 1e9 for entry in self._entries]

    def arm(self, rank, fault):
        """The fault will strike the rank's next call that fits it."""
        self._entries[rank].fault = CODES[fault]

    def fired(self, rank):
        """When it struck, or None."""
        return self._entries[rank].fired / 1e9 or None

    def struck_call(self, rank):
        return self._entries[rank].call.decode() or None
