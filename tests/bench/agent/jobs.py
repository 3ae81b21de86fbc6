"""The jobs that the agent is given to watch."""

import os
import re
import signal
import subprocess
from collections import namedtuple
from pathlib import Path

from agent.node import Program, wait_until

# The loads of one program are phases of one job, whose start takes long.
# settle is the time from the beginning of a phase until it is measured: the
# agent lists the files of 4 new ranks a second, and gives ranks that make no
# call 30 s before it watches them all.
Load = namedtuple("Load", "title program phase advances settle")
LOADS = {
    "nap": Load("MPI, napping between collectives", "mpi-ranks", 0, True, 33),
    "spin": Load("MPI, always running", "mpi-ranks", 1, True, 2),
    "compute": Load("MPI, computing without a call", "mpi-ranks", 2, False,
                    34),
    "plain": Load("without MPI, computing", "plain-ranks", 2, False, 34),
}
Line = namedtuple("Line", "pid phase step")


def build(directory):
    source = Path(__file__).with_name("ranks.c")
    directory.mkdir(parents=True, exist_ok=True)
    for name, *compiler in (("mpi-ranks", "mpicc.openmpi"),
                            ("plain-ranks", "cc", "-DWITHOUT_MPI")):
        subprocess.run([*compiler, "-O2", "-g", "-o", directory / name, source],
                       check=True)


class Job(Program):
    """Its ranks outnumber the cores, so they run at a lower priority than the
    rest: the exporter could not otherwise answer once a second."""

    def __init__(self, name, ranks, programs, home):
        directory = home / "job"
        directory.mkdir()
        super().__init__(
            ["nice", "-n", "19", "mpirun.openmpi", "--oversubscribe",
             "--bind-to", "none", "-n", ranks, programs / name],
            home / "job.log", cwd=directory, env=os.environ | {
                "OMPI_ALLOW_RUN_AS_ROOT": "1",
                "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
                "OMPI_MCA_pml": "ob1",
                "OMPI_MCA_btl": "self,vader",
                "OMPI_MCA_oob_tcp_if_include": "lo",
                "OMPI_MCA_mpi_yield_when_idle": "1",
                "OMPI_MCA_btl_vader_backing_directory": str(home),
                "TMPDIR": str(home)})

    def latest(self):
        """What rank 0 printed last, or None."""
        lines = re.findall(r"^pid (\d+) phase (\d) step (\d+)\n",
                           self.output(), re.MULTILINE)
        return Line(*map(int, lines[-1])) if lines else None

    def enter(self, phase):
        while (line := wait_until(self.latest, "a step")).phase < phase:
            os.kill(line.pid, signal.SIGUSR1)
            wait_until(lambda: self.latest().phase > line.phase, "a phase")
