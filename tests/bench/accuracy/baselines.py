"""Two simple watchdogs, "CPU is idle" and "no output", which are played on
samples of the same runs that jobpulse watches."""
import contextlib
import os

from lib import usage

IDLE_SHARE = 0.05  # of a core, for each rank
SHORTEST_SPELL = 1
# Each raises an alarm when a spell of its sign has lasted for its seconds.
WATCHDOGS = {
    "CPU is idle for 5 s": ("idle", 5),
    "one rank's CPU is idle for 5 s": ("one_idle", 5),
    **{f"no output for {seconds} s": ("silent", seconds)
       for seconds in (5, 10, 30, 60, 300)},
}


class Spells:
    """The stretches of time in which one sign held without a break."""

    def __init__(self):
        self._spells = []

    def add(self, start, end, holds):
        if not holds:
            return
        if self._spells and self._spells[-1][1] == start:
            self._spells[-1][1] = end
        else:
            self._spells.append([start, end])

    def long_ones(self):
        return [spell for spell in self._spells
                if spell[1] - spell[0] >= SHORTEST_SPELL]


def _files(directories):
    found = set()
    for directory in directories:
        for entry in os.scandir(directory):
            with contextlib.suppress(FileNotFoundError):
                status = entry.stat()
                found.add((entry.path, status.st_size, status.st_mtime_ns))
    return found


class Sampler:
    """Output is any change to a file in `directories`."""

    def __init__(self, directories):
        self._directories = directories
        self._files = _files(directories)
        self._cpu = {}
        self._idle = {}
        self._silent = Spells()
        self._all_idle = Spells()
        self.time = 0

    def sample(self, time, rank_pids):
        """`time` is in seconds since the job was started."""
        start, self.time = self.time, round(time, 2)
        files = _files(self._directories)
        self._silent.add(start, self.time, files == self._files)
        self._files = files
        cpu = {pid: usage.own_cpu_seconds(pid) for pid in rank_pids}
        shares = {pid: (cpu[pid] - self._cpu[pid]) / (self.time - start)
                  for pid in cpu if cpu[pid] and pid in self._cpu}
        self._cpu = cpu
        self._all_idle.add(start, self.time,
                           sum(shares.values()) < IDLE_SHARE * len(shares))
        for pid, share in shares.items():
            self._idle.setdefault(pid, Spells()).add(start, self.time,
                                                     share < IDLE_SHARE)

    def summary(self):
        return {"until": self.time,
                "silent": self._silent.long_ones(),
                "idle": self._all_idle.long_ones(),
                "one_idle": sorted(spell for spells in self._idle.values()
                                   for spell in spells.long_ones())}


def first_alarm(samples, watchdog):
    """When the watchdog would have raised one, or None."""
    sign, seconds = WATCHDOGS[watchdog]
    return min((start + seconds for start, end in samples[sign]
                if end - start >= seconds), default=None)


def judge_hang(samples, watchdog, fired):
    """"detected" or "early", by its first alarm. Without one, "pending" if its
    clock was running when we ended the job, and otherwise "missed"."""
    alarm = first_alarm(samples, watchdog)
    if alarm is not None:
        return "detected" if alarm >= fired else "early"
    spells = samples[WATCHDOGS[watchdog][0]]
    running = any(end == samples["until"] for _, end in spells)
    return "pending" if running else "missed"
