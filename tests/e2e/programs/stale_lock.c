/* stale_lock.c - all ranks poll until the file cache.lock is gone. */
#include "workload.h"

FRAME static void await_cache(void)
{
    while (access("cache.lock", F_OK) == 0)
        usleep(200000);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    announce("running");
    await_cache();
    announce("finished");
    MPI_Finalize();
    return 0;
}
