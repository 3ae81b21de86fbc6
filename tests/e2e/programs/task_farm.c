/* task_farm.c - for task_farm SECONDS, the master has work for its last worker
 * only. The others stay in one MPI_Recv throughout. Healthy. */
#include "workload.h"

enum {
    TASK,
    STOP
};

static void direct(double seconds)
{
    int worker = world_size() - 1;
    double cost = 0.1, end = now() + seconds;

    while (now() < end) {
        MPI_Send(&cost, 1, MPI_DOUBLE, worker, TASK, MPI_COMM_WORLD);
        MPI_Recv(&cost, 1, MPI_DOUBLE, MPI_ANY_SOURCE, TASK, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    }
    for (; worker > 0; worker--)
        MPI_Send(&cost, 1, MPI_DOUBLE, worker, STOP, MPI_COMM_WORLD);
}

static void serve(void)
{
    for (;;) {
        MPI_Status status;
        double cost;

        MPI_Recv(&cost, 1, MPI_DOUBLE, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        if (status.MPI_TAG == STOP)
            return;
        compute_for(cost);
        MPI_Send(&cost, 1, MPI_DOUBLE, 0, TASK, MPI_COMM_WORLD);
    }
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
