/* crossed_communicators.c - two solvers each have a copy of MPI_COMM_WORLD.
 * Even and odd ranks run them in opposite orders. */
#include "workload.h"

FRAME static double total_energy(MPI_Comm solver, double local)
{
    double total;

    MPI_Allreduce(&local, &total, 1, MPI_DOUBLE, MPI_SUM, solver);
    return total;
}

int main(int argc, char **argv)
{
    MPI_Comm solvers[2];
    double energy = 1;

    MPI_Init(&argc, &argv);
    MPI_Comm_dup(MPI_COMM_WORLD, &solvers[0]);
    MPI_Comm_dup(MPI_COMM_WORLD, &solvers[1]);
    for (int turn = 0; turn < 2; turn++)
        energy = total_energy(solvers[(world_rank() + turn) % 2], energy);
    MPI_Finalize();
    return energy < 0;
}
