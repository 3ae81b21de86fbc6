/* split_checkpoint.c - each rank decides alone when to checkpoint. The lower
 * half does so a step early, while the upper half awaits its next boundary. */
#include "workload.h"

FRAME static void checkpoint(int step)
{
    MPI_Barrier(MPI_COMM_WORLD);
    printf("checkpoint at step %d\n", step);
}

FRAME static double receive_boundary(int peer)
{
    double value;

    MPI_Recv(&value, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return value;
}

int main(int argc, char **argv)
{
    double value = 1;
    int rank, half;

    MPI_Init(&argc, &argv);
    rank = world_rank();
    half = world_size() / 2;
    for (int step = 0; step < 20; step++) {
        if (step == (rank < half ? 10 : 11))
            checkpoint(step);
        if (rank < half)
            MPI_Send(&value, 1, MPI_DOUBLE, rank + half, 0, MPI_COMM_WORLD);
        else
            value += receive_boundary(rank - half);
    }
    MPI_Finalize();
    return 0;
}
