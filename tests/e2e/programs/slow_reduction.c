/* slow_reduction.c - one MPI_Reduce whose operator takes slow_reduction
 * SECONDS, computing or, with a second argument, asleep. Healthy. */
#include "workload.h"

static double seconds;
static bool asleep;

static void merge(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    if (asleep)
        sleep_for(seconds);
    else
        compute_for(seconds);
    for (int i = 0; i < *count; i++)
        ((int *)inout)[i] += ((int *)in)[i];
}

int main(int argc, char **argv)
{
    int one = 1, total = 0;
    MPI_Op op;

    MPI_Init(&argc, &argv);
    seconds = number_argument(argc, argv, 1);
    asleep = argc > 2;
    MPI_Op_create(merge, 1, &op);
    MPI_Reduce(&one, &total, 1, MPI_INT, op, 0, MPI_COMM_WORLD);
    announce("finished");
    MPI_Op_free(&op);
    MPI_Finalize();
    return 0;
}
