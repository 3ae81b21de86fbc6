"""The MPI implementations, set up to use shared memory and loopback only."""
import dataclasses


@dataclasses.dataclass(frozen=True)
class Mpi:
    name: str
    launcher: tuple
    library: str

    def launch(self, size, *command):
        """The command line that runs command as size ranks."""
        return [*self.launcher, "-n", str(size), *map(str, command)]


MPIS = {mpi.name: mpi for mpi in (
    Mpi("openmpi", ("mpirun.openmpi", "--oversubscribe", "--bind-to", "none"),
        "libmpi.so"),
    Mpi("mpich", ("mpiexec.mpich", "-iface", "lo"), "libmpich.so"),
)}


def mpi_environment(temporary_directory):
    return {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl": "self,vader",
        "OMPI_MCA_oob_tcp_if_include": "lo",
        # Killed ranks would leave their segments in /dev/shm.
        "OMPI_MCA_btl_vader_backing_directory": str(temporary_directory),
        "UCX_TLS": "self,sm",
    }
