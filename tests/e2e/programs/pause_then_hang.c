/* pause_then_hang.c - rank 0 holds up the rest for pause_then_hang SECONDS and
 * the job moves on. Then all wait for a message that nobody sends. */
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
    int value;

    MPI_Init(&argc, &argv);
    advance_for(1.5);
    if (world_rank() == 0)
        compute_for(number_argument(argc, argv, 1));
    advance_for(1.5);
    if (world_rank() == 0) {
        printf("leaving at %.3f\n", read_clock(CLOCK_REALTIME));
        fflush(stdout);
    }
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
