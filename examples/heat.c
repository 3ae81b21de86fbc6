/* heat.c - heat flows along a rod that is split among the ranks.
 *
 * It has a classic bug. Each rank decides from its own cells whether to shorten
 * the time step, so the rank with the heater enters a collective alone and the
 * job hangs, silently and at full CPU. */
#include <mpi.h>
#include <stdio.h>

enum {
    CELLS = 1000,
    STEPS = 200,
    HEATER_RANK = 2,
    HEATER_STEP = 70
};

/* The first and last cells mirror the neighbours'. */
static double rod[CELLS + 2];

static void exchange_ends(int rank, int size)
{
    int left = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    int right = rank < size - 1 ? rank + 1 : MPI_PROC_NULL;

    MPI_Sendrecv(&rod[1], 1, MPI_DOUBLE, left, 0, &rod[CELLS + 1], 1,
                 MPI_DOUBLE, right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&rod[CELLS], 1, MPI_DOUBLE, right, 0, &rod[0], 1, MPI_DOUBLE,
                 left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Returns the highest temperature among this rank's cells. */
static double diffuse(double time_step)
{
    double before = rod[0], hottest = 0;

    for (int i = 1; i <= CELLS; i++) {
        double here = rod[i];

        rod[i] += time_step * (before - 2 * here + rod[i + 1]);
        hottest = rod[i] > hottest ? rod[i] : hottest;
        before = here;
    }
    return hottest;
}

static double shorten_time_step(double time_step)
{
    time_step /= 2;
    MPI_Bcast(&time_step, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return time_step;
}

static double total_heat(void)
{
    double local = 0, total;

    for (int i = 1; i <= CELLS; i++)
        local += rod[i];
    MPI_Allreduce(&local, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return total;
}

static void simulate(int rank, int size)
{
    double time_step = 0.25, heat;

    rod[CELLS / 2] = 100;
    for (int step = 0; step < STEPS; step++) {
        if (rank == HEATER_RANK && step == HEATER_STEP)
            rod[CELLS / 2] += 5000;
        exchange_ends(rank, size);
        if (diffuse(time_step) > 1000) /* the bug: true on one rank only */
            time_step = shorten_time_step(time_step);
        heat = total_heat();
        if (rank == 0 && step % 20 == 0) {
            printf("step %3d of %d: total heat %.1f\n", step, STEPS, heat);
            fflush(stdout);
        }
    }
}

int main(int argc, char **argv)
{
    int rank, size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    simulate(rank, size);
    MPI_Finalize();
    return 0;
}
