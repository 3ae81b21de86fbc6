/* canary.c - a light MPI program that notices being stopped or interrupted.
 * It steps until a file named stop appears, or STEPS times without pauses for
 * canary STEPS, and prints a result that depends on every step. Its last rank
 * crashes when a file named crash appears. */
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <sys/epoll.h>

#include "workload.h"

enum {
    CELLS = 512,
    PAUSE_MS = 10
};

static volatile sig_atomic_t continued;

static void on_continue(int number)
{
    (void)number;
    continued++;
}

static double relax(double *cells, double mean)
{
    double sum = 0;

    for (int i = 0; i < CELLS; i++) {
        cells[i] = fmod(3.7 * cells[i] + mean + 1e-3 * i, 1);
        sum += cells[i];
    }
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum / CELLS / world_size();
}

static bool is_told_to_stop(void)
{
    int stop = access("stop", F_OK) == 0;

    if (world_rank() == world_size() - 1 && access("crash", F_OK) == 0)
        raise(SIGSEGV);
    MPI_Bcast(&stop, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return stop;
}

int main(int argc, char **argv)
{
    long wanted = (long)number_argument(argc, argv, 1), steps = 0;
    /* A stop, also one by ptrace, makes epoll_wait() fail with EINTR. */
    int nothing = epoll_create1(0), interrupted = 0, counts[2];
    static double cells[CELLS];
    struct epoll_event event;
    double mean;

    MPI_Init(&argc, &argv);
    signal(SIGCONT, on_continue);
    mean = 1.0 / (world_rank() + 2);
    announce("running");
    do {
        if (!wanted && epoll_wait(nothing, &event, 1, PAUSE_MS) < 0)
            interrupted += errno == EINTR;
        mean = relax(cells, mean);
    } while (++steps != wanted && (wanted || !is_told_to_stop()));
    MPI_Reduce((int[]){interrupted, continued}, counts, 2, MPI_INT, MPI_SUM, 0,
               MPI_COMM_WORLD);
    if (world_rank() == 0)
        printf("steps %ld result %a interrupted %d continued %d\n", steps, mean,
               counts[0], counts[1]);
    MPI_Finalize();
    return 0;
}
