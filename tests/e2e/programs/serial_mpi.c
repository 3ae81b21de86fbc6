/* A library of stubs, such as serial builds have, and a main that uses them.
 * Its handles are no real MPI's. */
#include <errno.h>
#include <stdio.h>

#include "own_board.h"

enum {
    WORLD = 77
};

__attribute__((noinline)) int MPI_Init(int *argc, char ***argv)
{
    return argc && argv ? 0 : 1;
}

__attribute__((noinline)) int MPI_Allreduce(const int *in, int *out, int count,
                                            int type, int op, int world)
{
    *out = *in + count + type + op + world;
    return 0;
}

int main(int argc, char **argv)
{
    int in = 1, out = 0;

    errno = EDOM;
    if (MPI_Init(&argc, &argv) || MPI_Allreduce(&in, &out, 2, 3, 4, WORLD) ||
        errno != EDOM)
        return 1;
    printf("stubs gave %d, %s\n", out, board_of("self") ? "board" : "no board");
    return fflush(stdout);
}
