/* stream.c - rank 0 sends rank 1 stream COUNT large messages, once the file
 * GATE is gone. It prints how long the last one took. Healthy. */
#include "workload.h"

enum {
    MESSAGE_BYTES = 1 << 20
};

int main(int argc, char **argv)
{
    char *message = allocate(MESSAGE_BYTES, 1);
    double start = 0;

    MPI_Init(&argc, &argv);
    announce("running");
    while (argc > 2 && access(argv[2], F_OK) == 0)
        usleep(10000);
    for (int i = 0; i < number_argument(argc, argv, 1); i++) {
        start = now();
        if (world_rank() == 0)
            MPI_Send(message, MESSAGE_BYTES, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(message, MESSAGE_BYTES, MPI_CHAR, 0, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
    if (world_rank() == 1)
        printf("%.1f\n", now() - start);
    free(message);
    MPI_Finalize();
    return 0;
}
