/* workload.h - what the C test programs share. */
#ifndef TESTS_WORKLOAD_H
#define TESTS_WORKLOAD_H

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* For a function that a test expects as a frame of its own. */
#define FRAME __attribute__((noinline))

static inline int world_rank(void)
{
    int rank;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

static inline int world_size(void)
{
    int size;

    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

/* Zeroed, and never NULL. */
static inline void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);

    if (!memory)
        abort();
    return memory;
}

static inline double number_argument(int argc, char **argv, int index)
{
    return index < argc ? strtod(argv[index], NULL) : 0;
}

static inline double read_clock(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline double now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

static inline void compute_for(double seconds)
{
    volatile double root = 1;
    double end = now() + seconds;

    while (now() < end) {
        for (int i = 0; i < 20000; i++)
            root = (root + 2 / root) / 2;
    }
}

static inline void sleep_for(double seconds)
{
    double end = now() + seconds;

    while (now() < end)
        usleep(100000);
}

/* Collective. Rank 0 prints a line once all ranks have come this far. */
static inline void announce(const char *line)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() == 0) {
        puts(line);
        fflush(stdout);
    }
}

/* Collective. Gives timed() more units of work until it reports that a single
 * call took about that many seconds, whatever the speed of the machine. */
static inline void stretch(double (*timed)(int units), double seconds)
{
    int units = 1;

    for (;;) {
        double took = timed(units);

        MPI_Allreduce(MPI_IN_PLACE, &took, 1, MPI_DOUBLE, MPI_MAX,
                      MPI_COMM_WORLD);
        if (took > 0.85 * seconds)
            return;
        units = took < 0.1 ? units * 2 : (int)(units * seconds / took) + 1;
    }
}

#endif
