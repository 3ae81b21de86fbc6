/* long_transfer.c - two ranks swap columns of bytes, in one MPI_Sendrecv that
 * takes long_transfer SECONDS. Healthy, without system calls or page faults. */
#include <string.h>

#include "workload.h"

enum {
    ROWS = 16384,
    STRIDE = 4096
};

static char *matrix;

static double swap_columns(int count)
{
    char *received = allocate(count, ROWS);
    int peer = world_rank() ^ 1;
    MPI_Datatype column, repeated;
    double start, took;

    memset(received, 1, (size_t)count * ROWS);
    MPI_Type_vector(ROWS, 1, STRIDE, MPI_BYTE, &column);
    /* With no extent, each of count columns is read from the same matrix. */
    MPI_Type_create_resized(column, 0, 0, &repeated);
    MPI_Type_free(&column);
    MPI_Type_commit(&repeated);
    MPI_Type_contiguous(ROWS, MPI_BYTE, &column);
    MPI_Type_commit(&column);
    MPI_Barrier(MPI_COMM_WORLD);
    start = now();
    MPI_Sendrecv(matrix, count, repeated, peer, 0, received, count, column,
                 peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    took = now() - start;
    MPI_Type_free(&column);
    MPI_Type_free(&repeated);
    free(received);
    return took;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    matrix = allocate(ROWS, STRIDE);
    memset(matrix, 1, (size_t)ROWS * STRIDE);
    stretch(swap_columns, number_argument(argc, argv, 1));
    free(matrix);
    announce("finished");
    MPI_Finalize();
    return 0;
}
