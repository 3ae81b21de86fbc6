/* What the probe adds to MPI's calls. Run two ranks with the probe preloaded.
 *
 * Short blocks of each exercise go in turn through the probe and straight to
 * the library, so that both meet the same machine. A third kind of block goes
 * straight to the library too, and its difference is the noise.
 */
#include <dlfcn.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    ROUNDS = 1001,
    REPEATS = 100,
};

#define CALLS(CALL)                                                            \
    CALL(Send)                                                                 \
    CALL(Recv)                                                                 \
    CALL(Isend)                                                                \
    CALL(Irecv)                                                                \
    CALL(Waitall) CALL(Test) CALL(Iprobe) CALL(Allreduce)

struct route {
#define CALL(name) __typeof__(MPI_##name) *(name);
    CALLS(CALL)
#undef CALL
};

static int rank;
static double out, in;
static MPI_Request never;

static void send_to_nobody(const struct route *mpi)
{
    mpi->Send(&out, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
}

static void reduce_alone(const struct route *mpi)
{
    mpi->Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF);
}

static void probe_in_vain(const struct route *mpi)
{
    int found;

    mpi->Iprobe(0, 9, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
}

static void test_in_vain(const struct route *mpi)
{
    int found;

    mpi->Test(&never, &found, MPI_STATUS_IGNORE);
}

static void exchange_with_self(const struct route *mpi)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];

    mpi->Irecv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &requests[0]);
    mpi->Isend(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &requests[1]);
    mpi->Waitall(2, requests, statuses);
}

static void ping_pong(const struct route *mpi)
{
    if (rank == 0)
        mpi->Send(&out, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
    mpi->Recv(&in, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD,
              MPI_STATUS_IGNORE);
    if (rank == 1)
        mpi->Send(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
}

static const struct exercise {
    const char *name;
    void (*run)(const struct route *mpi);
    int units; /* calls, or messages */
    bool shared;
} exercises[] = {
    {"Send to MPI_PROC_NULL", send_to_nobody, 1, false},
    {"Allreduce on one rank", reduce_alone, 1, false},
    {"Iprobe, empty", probe_in_vain, 1, false},
    {"Test, empty", test_in_vain, 1, false},
    {"Irecv, Isend, Waitall", exchange_with_self, 3, false},
    {"8-byte ping-pong, one way", ping_pong, 2, true},
};

static double time_block_ns(const struct exercise *exercise,
                            const struct route *route)
{
    struct timespec start, end;

    exercise->run(route);
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < REPEATS; i++)
        exercise->run(route);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) /
           REPEATS / exercise->units;
}

static int compare(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;

    return (x > y) - (x < y);
}

static double median(double *values)
{
    qsort(values, ROUNDS, sizeof(*values), compare);
    return values[ROUNDS / 2];
}

static void measure(const struct exercise *exercise, const struct route *direct,
                    const struct route *probed)
{
    static double bare[ROUNDS], added[ROUNDS], noise[ROUNDS];
    const struct route *routes[] = {direct, probed, direct};

    for (int round = 0; round < ROUNDS; round++) {
        double ns[3];

        for (int i = round; i < round + 3; i++)
            ns[i % 3] = time_block_ns(exercise, routes[i % 3]);
        bare[round] = ns[0];
        added[round] = ns[1] - ns[0];
        noise[round] = ns[2] - ns[0];
    }
    if (rank == 0)
        printf("%-26s %9.1f %9.1f %8.1f%% %9.1f\n", exercise->name,
               median(bare), median(added), 100 * median(added) / median(bare),
               median(noise));
}

/* A rank that spun meanwhile would slow the other, if they share a core. */
static void meet(void)
{
    MPI_Request request;
    int met = 0;

    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    while (MPI_Test(&request, &met, MPI_STATUS_IGNORE), !met)
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
}

static void *own_library(void)
{
    Dl_info info;

    if (!dladdr(dlsym(RTLD_DEFAULT, "PMPI_Comm_rank"), &info))
        return NULL;
    return dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

int main(int argc, char **argv)
{
    void *library = own_library();
    struct route direct, probed;
    int size;

#define CALL(name)                                                             \
    probed.name = MPI_##name;                                                  \
    direct.name = (__typeof__(direct.name))dlsym(library, "MPI_" #name);
    CALLS(CALL)
#undef CALL
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != 2 || direct.Send == probed.Send) {
        fputs("this needs two ranks, and the probe in LD_PRELOAD\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    if (rank == 0)
        printf("%-26s %9s %9s %9s %9s\n", "median ns a call", "bare", "added",
               "share", "noise");
    MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 9, MPI_COMM_SELF, &never);
    for (size_t i = 0; i < sizeof(exercises) / sizeof(*exercises); i++) {
        if (rank == 0 || exercises[i].shared)
            measure(&exercises[i], &direct, &probed);
        meet();
    }
    MPI_Cancel(&never);
    MPI_Wait(&never, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
