/* Usage: latency LOG
 * Reduces one number, for ever. Every 20 ms rank 0 logs the count of reductions
 * so far, and the time. */
#include <mpi.h>
#include <stdio.h>

enum {
    BETWEEN_CLOCKS = 256
};

int main(int argc, char **argv)
{
    double due = 0;
    FILE *log = NULL;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0 && (argc != 2 || !(log = fopen(argv[1], "w"))))
        MPI_Abort(MPI_COMM_WORLD, 2);
    for (long count = 1;; count++) {
        int value = rank;

        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM,
                      MPI_COMM_WORLD);
        if (log && count % BETWEEN_CLOCKS == 0 && MPI_Wtime() >= due) {
            double now = MPI_Wtime();

            fprintf(log, "%ld %.9f\n", count, now);
            fflush(log);
            due = now + 0.02;
        }
    }
}
