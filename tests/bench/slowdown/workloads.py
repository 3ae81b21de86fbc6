"""Endless jobs of two ranks, each on a CPU of its own, that log their count of
steps and their own clock."""
import re
import subprocess
from pathlib import Path

from lib import apps

RANKS = 2
LOG = "steps.log"
NAMES = {"lammps": "LAMMPS", "shm": "MPI_Allreduce, shared memory",
         "tcp": "MPI_Allreduce, TCP"}
LAUNCHER = ("mpirun.openmpi", "--bind-to", "hwthread", "--use-hwthread-cpus",
            "-n", RANKS)


def _lammps(directory):
    # Each line of the log then spans one rebuild of the neighbour lists.
    command = apps.lammps(directory, cells=16, thermo=10)
    script = directory / command[command.index("-in") + 1]
    script.write_text(script.read_text().replace(
        "thermo_modify", "thermo_style custom step cpu\nthermo_modify"))
    return [*command, "-log", LOG, "-screen", "none"]


def _loop(directory):
    program = directory / "latency"
    subprocess.run(["mpicc.openmpi", "-O2", "-o", program,
                    Path(__file__).parents[1] / "latency.c"], check=True)
    return [program, LOG]


class Workload:
    def __init__(self, sandbox, name):
        path = sandbox.write(LOG, "")
        make = _lammps if name == "lammps" else _loop
        env = apps.environment(sandbox.tmp)
        if name == "tcp":
            env |= {"OMPI_MCA_btl": "self,tcp",
                    "OMPI_MCA_btl_tcp_if_include": "lo"}
        self._job = sandbox.start([*LAUNCHER, *make(sandbox.directory)], env)
        self._log = path.open()
        self._job.wait_for(self.read, "the first steps")
        self._pids = self._job.descendants()

    def read(self):
        """The (steps, seconds) that were logged since the last call."""
        return [(int(steps), float(seconds)) for steps, seconds in re.findall(
            r"^ *(\d+) +([\d.]+) *\n", self._log.read(), re.M)]

    def waited_seconds(self):
        """For a CPU, by all ranks so far."""
        return sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[1])
                   for pid in self._pids) / 1e9

    def stop(self):
        self._job.popen.terminate()
        self._job.wait()
        self._log.close()
