/* recurring_pause.c - rank 0 holds up the rest for recurring_pause SECONDS,
 * twice, and each time the job moves on. */
#include "workload.h"

static void advance_for(double seconds)
{
    double end = now() + seconds;

    for (int done = 0; !done;) {
        done = now() > end;
        MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int phase = 0; phase < 2; phase++) {
        advance_for(1.5);
        if (world_rank() == 0)
            compute_for(number_argument(argc, argv, 1));
    }
    announce("finished");
    MPI_Finalize();
    return 0;
}
