/* working_thread.c - every main thread waits in MPI_Recv, while a thread of
 * rank 0 computes for working_thread SECONDS and then sends. Healthy. */
#include <pthread.h>

#include "workload.h"

static void *produce(void *seconds)
{
    compute_for(*(double *)seconds);
    for (int rank = 0; rank < world_size(); rank++)
        MPI_Send(seconds, 1, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD);
    return NULL;
}

int main(int argc, char **argv)
{
    double seconds = number_argument(argc, argv, 1), result;
    pthread_t producer;
    int provided, rank;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    rank = world_rank();
    if (provided < MPI_THREAD_MULTIPLE ||
        (rank == 0 && pthread_create(&producer, NULL, produce, &seconds) != 0))
        abort();
    MPI_Recv(&result, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 0)
        pthread_join(producer, NULL);
    announce("finished");
    MPI_Finalize();
    return 0;
}
