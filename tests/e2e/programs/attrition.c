/* Usage: attrition SECONDS ENDING
 * Six ranks under a launcher that keeps survivors alive. Ranks 5, 3 and 1 kill
 * themselves in turn while the even ones keep working among themselves. SECONDS
 * after the last death, these finish, or with ENDING "crash" rank 2 faults. */
#include <signal.h>
#include <string.h>

#include "workload.h"

#define ROUND_SECONDS 0.7

static int *volatile lost_partner;

static FRAME void rebuild_ring(void)
{
    *lost_partner = 0;
}

int main(int argc, char **argv)
{
    MPI_Comm survivors;
    double end;
    int rank;

    MPI_Init(&argc, &argv);
    rank = world_rank();
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &survivors);
    if (rank % 2) {
        sleep_for(ROUND_SECONDS * (7 - rank) / 2);
        raise(SIGKILL);
    }
    end = now() + 3 * ROUND_SECONDS + number_argument(argc, argv, 1);
    for (int due = 0; !due;) {
        due = now() >= end;
        MPI_Allreduce(MPI_IN_PLACE, &due, 1, MPI_INT, MPI_MAX, survivors);
    }
    if (strcmp(argv[2], "crash") == 0) {
        if (rank == 2)
            rebuild_ring();
        MPI_Barrier(survivors);
    }
    /* MPI_Finalize would wait for the dead. */
    return 0;
}
