/* uneven_steps.c - for uneven_steps SECONDS SLOW MANNER LINK, rank SLOW takes
 * twice as long for each step, until a file named "even" exists. MANNER is
 * sleep, spin (for a time) or work (of a fixed amount). LINK is allreduce or
 * ring. It ends early once a file named "stop" exists. */
#include <string.h>

#include "workload.h"

enum {
    EVEN = 1,
    STOP = 2
};

static FRAME void advance(const char *manner, int units)
{
    volatile double root = 1;

    if (strcmp(manner, "sleep") == 0) {
        usleep(20000 * units);
    } else if (strcmp(manner, "spin") == 0) {
        compute_for(0.02 * units);
    } else {
        for (int i = 0; i < 3000000 * units; i++)
            root = (root + 2 / root) / 2;
    }
}

static FRAME void exchange(void)
{
    int rank = world_rank(), size = world_size(), halo = 0;

    MPI_Sendrecv_replace(&halo, 1, MPI_INT, (rank + 1) % size, 0,
                         (rank + size - 1) % size, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    double end = now() + number_argument(argc, argv, 1);
    int slow = (int)number_argument(argc, argv, 2);
    bool ring = strcmp(argv[4], "ring") == 0;
    int news = 0;

    MPI_Init(&argc, &argv);
    for (int step = 1; !(news & STOP); step++) {
        advance(argv[3], world_rank() == slow && !(news & EVEN) ? 2 : 1);
        if (ring)
            exchange();
        if (ring && step % 50 != 0)
            continue;
        news = (access("even", F_OK) == 0 ? EVEN : 0) |
               (access("stop", F_OK) == 0 || now() > end ? STOP : 0);
        MPI_Allreduce(MPI_IN_PLACE, &news, 1, MPI_INT, MPI_BOR, MPI_COMM_WORLD);
    }
    announce("finished");
    MPI_Finalize();
    return 0;
}
