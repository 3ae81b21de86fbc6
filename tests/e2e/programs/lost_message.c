/* lost_message.c - each rank polls in turn for two messages from the next that
 * are never sent, while a timer thread logs. With an argument, it naps for so
 * many seconds after each turn. */
#include <pthread.h>

#include "workload.h"

static void *log_time(void *unused)
{
    for (;;) {
        puts("still here");
        fflush(stdout);
        sleep(1);
    }
    return unused;
}

static FRAME void await_orders(int peer, double nap)
{
    int arrived = 0;

    for (unsigned turn = 0; !arrived; turn++) {
        MPI_Iprobe(peer, (int)(turn % 2), MPI_COMM_WORLD, &arrived,
                   MPI_STATUS_IGNORE);
        if (nap > 0)
            usleep((useconds_t)(nap * 1e6));
    }
}

int main(int argc, char **argv)
{
    pthread_t timer;
    int level;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    pthread_create(&timer, NULL, log_time, NULL);
    announce("running");
    await_orders((world_rank() + 1) % world_size(),
                 number_argument(argc, argv, 1));
    MPI_Finalize();
    return 0;
}
