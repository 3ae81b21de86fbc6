/* ring.c - passes a token round and sums it, for ring SECONDS. Healthy. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) static int pass_token(int token, int rank, int size)
{
    int received = 0;

    MPI_Sendrecv(&token, 1, MPI_INT, (rank + 1) % size, 0, &received, 1,
                 MPI_INT, (rank + size - 1) % size, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    return received;
}

int main(int argc, char **argv)
{
    int rank, size, token, done = 0;
    double end;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    end = MPI_Wtime() + (argc > 1 ? strtod(argv[1], NULL) : 0);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        puts("running");
        fflush(stdout);
    }
    for (token = rank; !done;) {
        int late = MPI_Wtime() > end;

        token = pass_token(token, rank, size);
        MPI_Allreduce(&late, &done, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    }
    if (rank == 0)
        puts("finished");
    MPI_Finalize();
    return 0;
}
