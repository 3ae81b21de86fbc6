/* Two ranks with a large static array, as in much Fortran, both receive
 * first. */
#include <mpi.h>

static double field[1 << 27];

int main(int argc, char **argv)
{
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Recv(field, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    MPI_Send(field, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
    return MPI_Finalize();
}
