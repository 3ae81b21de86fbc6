"""Draws the jobs that the benchmarks run."""
import dataclasses
from pathlib import Path

from harness.mpi import MPIS
from lib import apps

APPLICATIONS = ("lammps", "hpcc", "gromacs", "mpi4py", "mpich")
SIZES = {"lammps": (8, 12, 20), "hpcc": (1300, 1600), "gromacs": (2, 3),
         "mpi4py": (100, 300, 1000)}
RANKS = (2, 3, 4, 6)
STENCIL = Path(__file__).with_name("stencil.c")
# Our programs for MPICH. In each of these, every rank calls MPI all the time.
STEADY = ("ring", "collectives", "stencil wait", "stencil poll")
UNSTEADY = ("polling", "serial_phase", "task_farm", "busy_master")


@dataclasses.dataclass(frozen=True)
class Workload:
    application: str
    variant: object  # a size, or one of our programs
    ranks: int
    save_every: int  # steps
    seconds: float = apps.ENDLESS  # HPCC takes as long as it takes

    @property
    def mpi(self):
        return "mpich" if self.application == "mpich" else "openmpi"

    def __str__(self):
        return f"{self.application} {self.variant} on {self.ranks} ranks"

    def command(self, programs, directory, output):
        """Writes the inputs, and returns the command of one rank."""
        if self.application == "hpcc":
            return apps.hpcc(directory, self.ranks, self.variant, output)
        if self.application != "mpich":
            prepare = getattr(apps, self.application)
            return prepare(directory, self.variant, seconds=self.seconds,
                           output=output, save_every=self.save_every)
        manner = self.variant.split()[1:]
        return [_build(programs, self.variant), self.seconds,
                *([*manner, output] if manner else [])]


def _build(programs, variant):
    name = variant.split()[0]
    return programs.build(STENCIL if name == STENCIL.stem else f"{name}.c",
                          MPIS["mpich"])


def build_all(programs):
    """After this, threads may share `programs`."""
    for variant in STEADY + UNSTEADY:
        _build(programs, variant)
