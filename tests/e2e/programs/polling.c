/* polling.c - pairs of ranks exchange numbers, and wait only by polling, for
 * polling SECONDS [STYLE [STEP [lost]]]. STYLE is testall, testany, iprobe or
 * persistent. Even ranks sleep for STEP seconds before each exchange. Healthy,
 * but for lost: the last exchange then awaits a tag that is never sent. */
#include <string.h>

#include "workload.h"

static int peer, awaited_tag;
static int stops, peer_stops;
static MPI_Request requests[2];

static void post(void)
{
    MPI_Irecv(&peer_stops, 1, MPI_INT, peer, awaited_tag, MPI_COMM_WORLD,
              &requests[0]);
    MPI_Isend(&stops, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &requests[1]);
}

static void test_all(void)
{
    MPI_Status statuses[2];

    for (int complete = 0; !complete;)
        MPI_Testall(2, requests, &complete, statuses);
}

static void by_testall(void)
{
    post();
    test_all();
}

static void by_testany(void)
{
    post();
    for (int left = 2, index, complete; left > 0; left -= complete)
        MPI_Testany(2, requests, &index, &complete, MPI_STATUS_IGNORE);
}

static void by_iprobe(void)
{
    MPI_Send(&stops, 1, MPI_INT, peer, 0, MPI_COMM_WORLD);
    for (int arrived = 0; !arrived;)
        MPI_Iprobe(peer, awaited_tag, MPI_COMM_WORLD, &arrived,
                   MPI_STATUS_IGNORE);
    MPI_Recv(&peer_stops, 1, MPI_INT, peer, 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
}

static void by_persistent_requests(void)
{
    static int prepared_tag = -1;

    if (prepared_tag != awaited_tag) {
        prepared_tag = awaited_tag;
        MPI_Recv_init(&peer_stops, 1, MPI_INT, peer, awaited_tag,
                      MPI_COMM_WORLD, &requests[0]);
        MPI_Send_init(&stops, 1, MPI_INT, peer, 0, MPI_COMM_WORLD,
                      &requests[1]);
    }
    MPI_Start(&requests[0]);
    MPI_Start(&requests[1]);
    test_all();
}

int main(int argc, char **argv)
{
    const char *style = argc > 2 ? argv[2] : "testall";
    void (*exchange)(void) = !strcmp(style, "testall")   ? by_testall
                             : !strcmp(style, "testany") ? by_testany
                             : !strcmp(style, "iprobe")
                                 ? by_iprobe
                                 : by_persistent_requests;
    double end;

    MPI_Init(&argc, &argv);
    peer = world_rank() ^ 1;
    end = now() + number_argument(argc, argv, 1);
    while (!stops && !peer_stops) {
        if (peer % 2)
            sleep_for(number_argument(argc, argv, 3));
        stops = now() > end;
        exchange();
    }
    if (argc > 4) {
        awaited_tag = 1;
        exchange();
    }
    announce("finished");
    MPI_Finalize();
    return 0;
}
