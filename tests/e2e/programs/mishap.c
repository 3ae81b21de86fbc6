/* Usage: mishap WHAT RANKS SECONDS [LIBRARY]
 * All ranks reduce in a loop. After SECONDS, those in RANKS (such as "2" or
 * "1-3") meet with WHAT. Negative SECONDS pass before MPI_Init instead. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "workload.h"

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static int *volatile nowhere;
static volatile int zero;

static FRAME void place_block(const char *library)
{
    long (*stripe_of)(long, int) =
        (long (*)(long, int))dlsym(dlopen(library, RTLD_NOW), "stripe_of");

    printf("stripe %ld\n", stripe_of(4096, zero));
}

static FRAME void update_cell(void)
{
    *nowhere = 1;
}

static FRAME void fill_memory(void)
{
    for (;;) {
        volatile char *block = allocate(1 << 20, 1);

        for (int i = 0; i < 1 << 20; i += 4096)
            block[i] = 1;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): the bug on show
static FRAME int refine(const volatile char *coarse)
{
    volatile char fine[1024] = {*coarse};

    return zero ? 0 : refine(fine) + fine[1];
}

static void log_fault(int number)
{
    // NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): the bug on show
    pthread_mutex_lock(&log_lock);
    _exit(number);
}

static void abort_on_fault(int number)
{
    (void)number;
    abort();
}

static void handle_on_own_stack(void (*handler)(int))
{
    stack_t stack = {.ss_sp = allocate(1 << 18, 1), .ss_size = 1 << 18};
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};

    sigaltstack(&stack, NULL);
    sigaction(SIGSEGV, &action, NULL);
}

static void *finish(void *unused)
{
    return unused;
}

static FRAME void *give_up(void *unused)
{
    (void)unused;
    _Exit(0);
}

static void run_thread(void *(*function)(void *))
{
    pthread_t thread;

    pthread_create(&thread, NULL, function, NULL);
    pthread_join(thread, NULL);
}

static FRAME void suffer(const char *what, const char *library)
{
    if (strcmp(what, "divide") == 0)
        place_block(library);
    else if (strcmp(what, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    else if (strcmp(what, "bad-peer") == 0)
        MPI_Send(what, 1, MPI_CHAR, 9999, 0, MPI_COMM_WORLD);
    else if (strcmp(what, "overflow") == 0)
        refine(what);
    else if (strcmp(what, "exit") == 0)
        exit(3);
    else if (strcmp(what, "leave") == 0)
        _Exit(0);
    else if (strcmp(what, "thread-leaves") == 0)
        run_thread(give_up);
    else if (strcmp(what, "memory") == 0)
        fill_memory();
    else if (strcmp(what, "handler-aborts") == 0)
        handle_on_own_stack(abort_on_fault);
    else if (strcmp(what, "handler-blocks") == 0)
        signal(SIGSEGV, log_fault);
    pthread_mutex_lock(&log_lock);
    update_cell();
    pthread_mutex_unlock(&log_lock);
}

static bool is_among(const char *rank_text, const char *ranks)
{
    long rank = rank_text ? strtol(rank_text, NULL, 10) : -1;
    char *end;
    long first = strtol(ranks, &end, 10);

    return rank >= first && rank <= (*end ? strtol(end + 1, NULL, 10) : first);
}

int main(int argc, char **argv)
{
    const char *rank = getenv("PMIX_RANK");
    bool doomed = is_among(rank ? rank : getenv("PMI_RANK"), argv[2]);
    double seconds = number_argument(argc, argv, 3);
    double end;

    if (doomed && seconds < 0) {
        usleep((useconds_t)(-seconds * 1e6));
        suffer(argv[1], argv[4]);
    }
    MPI_Init(&argc, &argv);
    run_thread(finish); /* its end is not that of the rank */
    announce("running");
    for (end = now() + seconds;;) {
        int due = now() >= end;

        MPI_Allreduce(MPI_IN_PLACE, &due, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        if (due && doomed)
            suffer(argv[1], argv[argc - 1]);
    }
}
