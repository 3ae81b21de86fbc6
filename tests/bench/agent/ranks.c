/* Ranks for the agent to watch, until they are killed. They first nap between
 * collectives. After a SIGUSR1 to rank 0 they never nap, and after a second
 * they make no more calls. Built without MPI, they only compute. Rank 0 prints
 * its pid and its step, about once a second. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifndef WITHOUT_MPI
#include <mpi.h>
#endif

enum phase {
    NAP,
    SPIN,
    COMPUTE,
};

enum {
    NAP_NS = 20000000,
    STEP_TERMS = 20000,
};

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
    (void)number;
    signals++;
}

static void compute(void)
{
    volatile double sum = 0;

    for (int i = 1; i <= STEP_TERMS; i++)
        sum = sum / 2 + 1.0 / i;
}

static void tell(int phase, long step)
{
    static time_t told;

    if (time(NULL) == told)
        return;
    told = time(NULL);
    printf("pid %d phase %d step %ld\n", getpid(), phase, step);
    fflush(stdout);
}

int main(void)
{
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    int phase = COMPUTE;

    if (!rank)
        return EXIT_FAILURE;
    signal(SIGUSR1, count_signal);
#ifndef WITHOUT_MPI
    MPI_Init(NULL, NULL);
    phase = NAP;
#endif
    for (long step = 1;; step++) {
        compute();
#ifndef WITHOUT_MPI
        if (phase < COMPUTE) {
            phase = signals;
            MPI_Allreduce(MPI_IN_PLACE, &phase, 1, MPI_INT, MPI_MAX,
                          MPI_COMM_WORLD);
        }
#endif
        if (phase == NAP)
            nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
        if (strcmp(rank, "0") == 0)
            tell(phase, step);
    }
}
