/* polling.c - pairs of ranks use MPI_Isend, MPI_Irecv and MPI_Testall, and no
 * blocking call, for polling SECONDS. Healthy. */
#include "workload.h"

/* Returns whether either rank of the pair wants to stop. */
static bool exchange(int peer, int stop)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    int peer_stops, complete = 0;

    MPI_Irecv(&peer_stops, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&stop, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &requests[1]);
    while (!complete)
        MPI_Testall(2, requests, &complete, statuses);
    return stop || peer_stops;
}

int main(int argc, char **argv)
{
    double end;
    int peer;

    MPI_Init(&argc, &argv);
    peer = world_rank() ^ 1;
    end = now() + number_argument(argc, argv, 1);
    while (!exchange(peer, now() > end))
        continue;
    announce("finished");
    MPI_Finalize();
    return 0;
}
