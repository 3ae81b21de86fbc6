/* stepper ACT[=SECONDS]... - the last rank alone reports steps and phases, as
 * all ranks go through the acts. */
#include <jobpulse.h>
#include <signal.h>
#include <string.h>

#include "workload.h"

static bool reports;
static int64_t step;

static void advance(void)
{
    if (reports)
        jobpulse_step(++step);
}

/* Iterates for that long, or until the file "converged" exists. */
static FRAME void solve(double seconds)
{
    double end = now() + seconds;
    int more = 1;

    while (more) {
        usleep(5000);
        more = now() < end && access("converged", F_OK) != 0;
        MPI_Allreduce(MPI_IN_PLACE, &more, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    }
}

/* Takes ten steps a second. */
static void march(double seconds, void (*work)(double seconds))
{
    for (int i = 0; i < (int)(10 * seconds); i++) {
        advance();
        work(0.1);
    }
}

/* The last rank sleeps while the others wait for it. */
static void hold_up(double seconds)
{
    if (reports)
        sleep_for(seconds);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Iterates, and writes to a data file meanwhile. */
static void save(double seconds)
{
    static const char block[1 << 16];
    FILE *file = fopen("field.dat", "a");

    if (!file)
        abort();
    for (int i = 0; i < (int)(10 * seconds); i++) {
        fwrite(block, sizeof(block), 1, file);
        solve(0.1);
    }
    fclose(file);
}

static FRAME void wait_for_ever(void)
{
    int nothing;

    MPI_Recv(&nothing, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
}

static void perform(const char *act, double seconds)
{
    if (strcmp(act, "march") == 0)
        march(seconds, solve);
    else if (strcmp(act, "doze") == 0)
        march(seconds, sleep_for);
    else if (strcmp(act, "solve") == 0)
        solve(seconds);
    else if (strcmp(act, "save") == 0)
        save(seconds);
    else if (strcmp(act, "hold") == 0)
        hold_up(seconds);
    else if (strcmp(act, "block") == 0)
        wait_for_ever();
    else if (reports && strcmp(act, "begin") == 0)
        jobpulse_phase_begin("re_mesh\033[2J", seconds);
    else if (reports && strcmp(act, "end") == 0)
        jobpulse_phase_end();
    else if (reports && strcmp(act, "done") == 0)
        jobpulse_steps_done();
    else if (reports && strcmp(act, "crash") == 0)
        raise(SIGFPE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    reports = world_rank() == world_size() - 1;
    for (int i = 1; i < argc; i++) {
        const char *act = strsep(&argv[i], "=");

        perform(act, argv[i] ? strtod(argv[i], NULL) : 0);
    }
    MPI_Finalize();
    return 0;
}
