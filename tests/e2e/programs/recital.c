/* Each rank performs the lines of a file that begin with its number:
 *
 *     RANK ACTION COMMUNICATOR PEER TAG
 *
 * Communicator 0 is the world. "split" makes another of it, with PEER as the
 * colour and TAG as the key. A negative peer is any source. */
#include <signal.h>
#include <string.h>

#include "workload.h"

enum {
    MAX_COMMUNICATORS = 16,
    /* Too large for MPI to buffer. */
    LARGE = 1 << 18,
};

static MPI_Comm communicators[MAX_COMMUNICATORS];
static int in[LARGE], out[LARGE];

#define IS(name) (strcmp(action, name) == 0)

FRAME static bool exchange(const char *action, MPI_Comm comm, int peer, int tag)
{
    MPI_Request request;
    int done = 0;

    if (IS("ssend")) {
        MPI_Ssend(out, 1, MPI_INT, peer, tag, comm);
    } else if (IS("send")) {
        MPI_Send(out, LARGE, MPI_INT, peer, tag, comm);
    } else if (IS("issend")) {
        MPI_Issend(out, 1, MPI_INT, peer, tag, comm, &request);
        MPI_Waitall(1, &request, (MPI_Status[1]){0});
    } else if (IS("recv")) {
        MPI_Recv(in, LARGE, MPI_INT, peer, tag, comm, MPI_STATUS_IGNORE);
    } else if (IS("irecv")) {
        MPI_Irecv(in, LARGE, MPI_INT, peer, tag, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (IS("test")) {
        MPI_Irecv(in, LARGE, MPI_INT, peer, tag, comm, &request);
        while (!done)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    } else if (IS("iprobe")) {
        while (!done)
            MPI_Iprobe(peer, tag, comm, &done, MPI_STATUS_IGNORE);
        MPI_Recv(in, LARGE, MPI_INT, peer, tag, comm, MPI_STATUS_IGNORE);
    } else {
        return false;
    }
    return true;
}

FRAME static bool meet(const char *action, MPI_Comm comm, int root)
{
    MPI_Request request;

    if (IS("barrier")) {
        MPI_Barrier(comm);
    } else if (IS("allreduce")) {
        MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, comm);
    } else if (IS("allgather")) {
        MPI_Allgather(out, 1, MPI_INT, in, 1, MPI_INT, comm);
    } else if (IS("iallreduce")) {
        MPI_Iallreduce(out, in, 1, MPI_INT, MPI_SUM, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (IS("bcast")) {
        MPI_Bcast(in, 1, MPI_INT, root, comm);
    } else if (IS("reduce")) {
        MPI_Reduce(out, in, 1, MPI_INT, MPI_SUM, root, comm);
    } else {
        return false;
    }
    return true;
}

static int next_number(void)
{
    return (int)strtol(strtok(NULL, " \n"), NULL, 10);
}

static void perform(void)
{
    const char *action = strtok(NULL, " ");
    MPI_Comm *comm = &communicators[next_number() % MAX_COMMUNICATORS];
    int peer = next_number();
    int tag = next_number();

    if (IS("split"))
        MPI_Comm_split(MPI_COMM_WORLD, peer, tag, comm);
    else if (IS("stop"))
        raise(SIGSTOP);
    else if (IS("nap"))
        usleep(1000 * tag);
    else if (!meet(action, *comm, peer) &&
             !exchange(action, *comm, peer < 0 ? MPI_ANY_SOURCE : peer, tag))
        abort();
}

int main(int argc, char **argv)
{
    char line[80];
    FILE *script;

    MPI_Init(&argc, &argv);
    communicators[0] = MPI_COMM_WORLD;
    script = fopen(argv[1], "r");
    while (fgets(line, sizeof(line), script)) {
        if (strtol(strtok(line, " "), NULL, 10) == world_rank())
            perform();
    }
    fclose(script);
    MPI_Finalize();
    return 0;
}
