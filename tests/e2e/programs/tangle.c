/* tangle.c - tangle FAULT makes some ranks wait for others for ever. */
#include <string.h>

#include "workload.h"

static int value;

static void reduce(MPI_Comm communicator)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, communicator);
}

static void receive(int peer, int tag, MPI_Comm communicator)
{
    MPI_Recv(&value, 1, MPI_INT, peer, tag, communicator, MPI_STATUS_IGNORE);
}

/* Only rank 0 has a step left to do. */
static void majority(void)
{
    if (world_rank() == 0)
        reduce(MPI_COMM_WORLD);
}

/* The root takes rank 1 for the root, so nobody sends. */
static void roots(void)
{
    MPI_Bcast(&value, 1, MPI_INT, world_rank() == 0, MPI_COMM_WORLD);
}

static void tags(void)
{
    if (world_rank() == 0)
        MPI_Ssend(&value, 1, MPI_INT, 1, 7, MPI_COMM_WORLD);
    else if (world_rank() == 1)
        receive(0, 8, MPI_COMM_WORLD);
    reduce(MPI_COMM_WORLD);
}

/* The two odd ranks both receive first, while the even ones go on. */
static void part(void)
{
    MPI_Comm half;

    MPI_Comm_split(MPI_COMM_WORLD, world_rank() % 2, 0, &half);
    MPI_Comm_set_name(half, "ocean");
    if (world_rank() % 2)
        receive(1 - world_rank() / 2, 5, half);
    for (;;) {
        sleep_for(0.05);
        reduce(half);
    }
}

/* Rank 0 waits for 1, which sleeps like the rest. */
static void chain(void)
{
    if (world_rank() == 0)
        receive(1, 3, MPI_COMM_WORLD);
    sleep_for(1000);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*commit)(void);
    } faults[] = {{"majority", majority},
                  {"roots", roots},
                  {"tags", tags},
                  {"part", part},
                  {"chain", chain}};

    MPI_Init(&argc, &argv);
    reduce(MPI_COMM_WORLD);
    for (size_t i = 0; i < sizeof(faults) / sizeof(*faults); i++) {
        if (argc > 1 && strcmp(argv[1], faults[i].name) == 0)
            faults[i].commit();
    }
    MPI_Finalize();
    return 0;
}
