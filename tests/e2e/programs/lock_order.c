/* lock_order.c - two threads of rank 1 take two locks in opposite orders. */
#include <pthread.h>

#include "workload.h"

static pthread_mutex_t mesh_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t unlucky_timing;

FRAME static void *flush_log(void *result)
{
    pthread_mutex_lock(&log_lock);
    pthread_barrier_wait(&unlucky_timing);
    pthread_mutex_lock(&mesh_lock);
    pthread_mutex_unlock(&mesh_lock);
    pthread_mutex_unlock(&log_lock);
    return result;
}

FRAME static void refine_mesh(void)
{
    pthread_mutex_lock(&mesh_lock);
    pthread_barrier_wait(&unlucky_timing);
    pthread_mutex_lock(&log_lock); /* held by the logger */
    pthread_mutex_unlock(&log_lock);
    pthread_mutex_unlock(&mesh_lock);
}

int main(int argc, char **argv)
{
    pthread_t logger;
    int provided;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    if (world_rank() == 1) {
        pthread_barrier_init(&unlucky_timing, NULL, 2);
        if (pthread_create(&logger, NULL, flush_log, NULL) != 0)
            abort();
        refine_mesh();
        pthread_join(logger, NULL);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
