"""The ways in which a batch script starts an MPI program."""
import dataclasses
import shlex

import pytest

from harness.mpi import MPIS, Mpi

# TCP between nodes. Ranks outnumber cores, so those that wait must yield.
MPI_ENVIRONMENT = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader,tcp",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "UCX_TLS": "tcp,self",
    "UCX_NET_DEVICES": "eth0",
}


@dataclasses.dataclass(frozen=True)
class Launcher:
    mpi: Mpi
    words: str

    def line(self, *command):
        """A line of shell that runs command as each of the job's tasks."""
        return f"{self.words} {shlex.join(map(str, command))}"


LAUNCHERS = {
    "srun-pmix": Launcher(MPIS["openmpi"], "srun --mpi=pmix"),
    "srun-pmi2": Launcher(MPIS["mpich"], "srun --mpi=pmi2"),
    "mpirun": Launcher(MPIS["openmpi"], "mpirun.openmpi --bind-to none"),
    "mpiexec": Launcher(MPIS["mpich"], "mpiexec.mpich"),
}


def launchers(*quick):
    """Runs a test that takes `launcher` with each, or without --full with the
    named ones."""
    return pytest.mark.parametrize("launcher", [
        pytest.param(launcher, id=name,
                     marks=() if name in quick else pytest.mark.full)
        for name, launcher in LAUNCHERS.items()])
