/* late_start.c - rank 2 waits for a licence before MPI_Init, for ever. */
#include <string.h>

#include "workload.h"

FRAME static void await_licence(void)
{
    while (access("licence", F_OK) != 0)
        sleep(60);
}

int main(int argc, char **argv)
{
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");

    if (!rank)
        rank = getenv("PMI_RANK");
    if (rank && strcmp(rank, "2") == 0)
        await_licence();
    MPI_Init(&argc, &argv);
    announce("finished");
    MPI_Finalize();
    return 0;
}
