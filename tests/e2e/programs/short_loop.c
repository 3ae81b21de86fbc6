/* short_loop.c - after short_loop SECONDS of steps, rank 1 skips the last one
 * and goes on to MPI_Finalize. It prints the time at which it does. */
#include "workload.h"

FRAME static double global_residual(double local)
{
    double sum;

    MPI_Allreduce(&local, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum / world_size();
}

int main(int argc, char **argv)
{
    double end, residual = 1;
    int last = 0;

    MPI_Init(&argc, &argv);
    end = now() + number_argument(argc, argv, 1);
    while (!last) {
        last = now() > end;
        MPI_Bcast(&last, 1, MPI_INT, 0, MPI_COMM_WORLD);
        if (last && world_rank() == 1) {
            printf("leaving at %.3f\n", read_clock(CLOCK_REALTIME));
            fflush(stdout);
            break;
        }
        compute_for(0.002);
        residual = global_residual(residual / 2);
    }
    MPI_Finalize();
    return residual > 1;
}
