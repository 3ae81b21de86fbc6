/* collectives.c - nothing but MPI_Allreduce, for collectives SECONDS or until
 * a file named stop appears. Healthy, with the same stack in every sample. */
#include "workload.h"

FRAME static bool anyone(int says)
{
    MPI_Allreduce(MPI_IN_PLACE, &says, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    return says;
}

int main(int argc, char **argv)
{
    double end, next_look = 0;
    int done = 0, step = 0;

    MPI_Init(&argc, &argv);
    end = now() + number_argument(argc, argv, 1);
    while (!anyone(done)) {
        if (step < 2 && ++step == 2 && world_rank() == 0) {
            puts("running"); /* by now every rank is in this loop */
            fflush(stdout);
        }
        if (now() > next_look) {
            next_look = now() + 0.1;
            done = now() > end || access("stop", F_OK) == 0;
        }
    }
    announce("finished");
    MPI_Finalize();
    return 0;
}
