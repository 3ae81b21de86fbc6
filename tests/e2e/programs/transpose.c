/* transpose.c - MPI and OpenMP. Under the preloaded leaky_transport.c, the
 * first transpose COUNT ranks block beneath their third MPI_Alltoallv. */
#include "workload.h"

enum {
    BLOCK = 32768,
    STEPS = 5
};

void transport_leak_lock(void) __attribute__((weak));

static void relax(double *field, int count)
{
#pragma omp parallel for
    for (int i = 0; i < count; i++)
        field[i] = field[i] / 2 + i;
}

FRAME static void transpose(const double *rows, double *columns, int size)
{
    int *counts = allocate(size, sizeof(*counts));
    int *starts = allocate(size, sizeof(*starts));
    MPI_Datatype t = MPI_DOUBLE;
    MPI_Comm all = MPI_COMM_WORLD;

    for (int i = 0; i < size; i++) {
        counts[i] = BLOCK;
        starts[i] = i * BLOCK;
    }
    MPI_Alltoallv(rows, counts, starts, t, columns, counts, starts, t, all);
    free(starts);
    free(counts);
}

int main(int argc, char **argv)
{
    double *rows, *columns;
    int provided, size;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    size = world_size();
    rows = allocate(size, BLOCK * sizeof(*rows));
    columns = allocate(size, BLOCK * sizeof(*columns));
    for (int step = 0; step < STEPS; step++) {
        relax(rows, size * BLOCK);
        if (step == 2 && transport_leak_lock &&
            world_rank() < number_argument(argc, argv, 1))
            transport_leak_lock();
        transpose(rows, columns, size);
    }
    free(columns);
    free(rows);
    MPI_Finalize();
    return 0;
}
