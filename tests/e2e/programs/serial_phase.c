/* serial_phase.c - the rest wait while rank 0 computes for serial_phase
 * SECONDS, or runs serial_phase -- COMMAND... as its child. Healthy. */
#include <spawn.h>
#include <sys/wait.h>

#include "workload.h"

static int run_tool(char **command)
{
    pid_t child;
    int status;

    if (posix_spawnp(&child, command[0], NULL, NULL, command, environ) != 0 ||
        waitpid(child, &status, 0) < 0)
        abort();
    return status;
}

int main(int argc, char **argv)
{
    int status = 0;

    MPI_Init(&argc, &argv);
    if (world_rank() == 0 && argc > 2)
        status = run_tool(argv + 2);
    else if (world_rank() == 0)
        compute_for(number_argument(argc, argv, 1));
    MPI_Bcast(&status, 1, MPI_INT, 0, MPI_COMM_WORLD);
    announce("finished");
    MPI_Finalize();
    return status != 0;
}
