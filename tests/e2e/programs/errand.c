/* Two ranks make a few calls, and then each waits for the other for ever. The
 * other errand programs do the same through other bindings. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, other, out = 1, in;
    MPI_Comm pair;
    MPI_Request request;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    other = 1 - rank;
    MPI_Comm_dup(MPI_COMM_WORLD, &pair);
    MPI_Bcast(&out, 1, MPI_INT, 1, pair);
    MPI_Irecv(&in, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, pair, &request);
    MPI_Send(&out, 1, MPI_INT, other, 5, pair);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Irecv(&in, 1, MPI_INT, other, 7, MPI_COMM_WORLD, &request);
    printf("pid %d\n", getpid());
    fflush(stdout);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
