/* A profiling tool, which reports the calls that pass through it. */
#include <mpi.h>
#include <stdio.h>

static void say(const char *call)
{
    printf("tool saw %s\n", call);
    fflush(stdout);
}

int MPI_Init(int *argc, char ***argv)
{
    int status = PMPI_Init(argc, argv);

    say("MPI_Init");
    return status;
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root,
              MPI_Comm comm)
{
    int status = PMPI_Bcast(buffer, count, type, root, comm);

    say("MPI_Bcast");
    return status;
}

/* It ends in a jump, so the return address is not the tool's. */
int MPI_Send(const void *buffer, int count, MPI_Datatype type, int peer,
             int tag, MPI_Comm comm)
{
    say("MPI_Send");
    return PMPI_Send(buffer, count, type, peer, tag, comm);
}
