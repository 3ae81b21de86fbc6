/* busy_master.c - for busy_master SECONDS, the master is always busy, and its
 * workers for half of the time. Now and then all meet in a collective. Healthy.
 */
#include "workload.h"

enum {
    TASK,
    MEET,
    STOP
};

static void tell_all(int tag)
{
    for (int worker = 1; worker < world_size(); worker++)
        MPI_Send(NULL, 0, MPI_INT, worker, tag, MPI_COMM_WORLD);
}

static FRAME void meet(void)
{
    int tasks = 1;

    MPI_Allreduce(MPI_IN_PLACE, &tasks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void direct(double seconds)
{
    double end = now() + seconds;

    for (int round = 1; now() < end; round++) {
        usleep(40000);
        tell_all(TASK);
        if (round % 20 == 0) {
            tell_all(MEET);
            meet();
        }
    }
    tell_all(STOP);
}

static void serve(void)
{
    MPI_Status status;

    do {
        MPI_Recv(NULL, 0, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        if (status.MPI_TAG == TASK)
            usleep(20000);
        else if (status.MPI_TAG == MEET)
            meet();
    } while (status.MPI_TAG != STOP);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (world_rank() == 0)
        direct(number_argument(argc, argv, 1));
    else
        serve();
    announce("finished");
    MPI_Finalize();
    return 0;
}
