/* stencil.c - smooths a periodic field, for stencil SECONDS MANNER [DIRECTORY].
 * MANNER is wait or poll: how a rank awaits its neighbours' edges. Each rank
 * saves its part into DIRECTORY twice a second. Healthy. */
#include <string.h>

#include "../../e2e/programs/workload.h"

enum {
    CELLS = 100000,
    CHECK_EVERY = 5
};

static double field[CELLS + 2];

FRAME static void exchange_edges(bool polls)
{
    int left = (world_rank() + world_size() - 1) % world_size();
    int right = (world_rank() + 1) % world_size();
    MPI_Comm all = MPI_COMM_WORLD;
    MPI_Request requests[4];
    MPI_Status statuses[4];
    int complete = 0;

    MPI_Irecv(&field[0], 1, MPI_DOUBLE, left, 0, all, &requests[0]);
    MPI_Irecv(&field[CELLS + 1], 1, MPI_DOUBLE, right, 1, all, &requests[1]);
    MPI_Isend(&field[CELLS], 1, MPI_DOUBLE, right, 0, all, &requests[2]);
    MPI_Isend(&field[1], 1, MPI_DOUBLE, left, 1, all, &requests[3]);
    while (polls && !complete)
        MPI_Testall(4, requests, &complete, statuses);
    if (!polls)
        MPI_Waitall(4, requests, statuses);
}

FRAME static void smooth(void)
{
    for (int i = 1; i <= CELLS; i++)
        field[i] = (field[i - 1] + field[i + 1] + 1) / 3;
}

FRAME static void save(const char *directory)
{
    char path[4096];
    FILE *file;

    snprintf(path, sizeof(path), "%s/field.%d", directory, world_rank());
    file = fopen(path, "w");
    if (!file || fwrite(field, sizeof(field), 1, file) != 1 || fclose(file))
        abort();
}

int main(int argc, char **argv)
{
    double end, next_save = 0;
    int done = 0;

    MPI_Init(&argc, &argv);
    end = now() + number_argument(argc, argv, 1);
    while (!done) {
        for (int step = 0; step < CHECK_EVERY; step++) {
            exchange_edges(argc > 2 && strcmp(argv[2], "poll") == 0);
            smooth();
        }
        if (argc > 3 && now() > next_save) {
            save(argv[3]);
            next_save = now() + 0.5;
        }
        done = now() > end;
        MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    }
    announce("finished");
    MPI_Finalize();
    return 0;
}
