/* Usage: mortal FATE probed|plain
 * Meets its fate, and prints all that it could notice of the probe. */
#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe/last_words.h"

// NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): as real handlers do

int hidden_action(int number, const struct sigaction *action,
                  struct sigaction *old) __asm__("__sigaction");

static int *volatile nowhere = (int *)16;
static volatile char *page;
static struct sigaction earlier;
static sigjmp_buf recovery;

static void fault(void)
{
    *nowhere = 1;
}

static void describe(int number, const siginfo_t *info)
{
    void *frames[64];
    sigset_t mask;
    stack_t stack;

    sigprocmask(SIG_BLOCK, NULL, &mask);
    sigaltstack(NULL, &stack);
    printf("signal %d code %d at %p, blocked %d %d, own stack %d, depth %d\n",
           number, info->si_code, info->si_code > 0 ? info->si_addr : NULL,
           sigismember(&mask, number), sigismember(&mask, SIGUSR1),
           stack.ss_flags == SS_ONSTACK, backtrace(frames, 64));
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *),
                   int flags)
{
    struct sigaction action = {.sa_sigaction = handler,
                               .sa_flags = SA_SIGINFO | flags};

    sigaddset(&action.sa_mask, SIGUSR1);
    sigaction(number, &action, &earlier);
    printf("was default %d, flags %x\n", earlier.sa_handler == SIG_DFL,
           earlier.sa_flags);
    sigaction(number, NULL, &action);
    printf("is set %d, flags %x\n", action.sa_sigaction == handler,
           action.sa_flags);
}

#define HANDLER(name, rest)                                                    \
    static void name(int number, siginfo_t *info, void *context)               \
    {                                                                          \
        (void)context;                                                         \
        describe(number, info);                                                \
        rest;                                                                  \
    }

HANDLER(returns, )
HANDLER(raises, (signal(number, SIG_DFL), raise(number)))
HANDLER(raises_unseen,
        (hidden_action(number, &(struct sigaction){0}, NULL), raise(number)))
HANDLER(passes_on, (sigaction(number, &earlier, NULL), raise(number)))
HANDLER(calls_on, earlier.sa_sigaction(number, info, context))
HANDLER(aborts, abort())
HANDLER(exits, _exit(9))
HANDLER(finalizes, (last_words_finalize(), exit(4)))
HANDLER(jumps, siglongjmp(recovery, 1))

static void open_page(int number)
{
    (void)number;
    mprotect((void *)page, 1, PROT_READ | PROT_WRITE);
}

static void take_routine_faults(void)
{
    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, open_page);
    for (int i = 0; i < 1000; i++) {
        *page = 1;
        mprotect((void *)page, 1, PROT_NONE);
    }
    printf("is set %d\n", signal(SIGSEGV, SIG_DFL) == open_page);
}

// NOLINTNEXTLINE(misc-no-recursion): until the stack overflows
static int descend(const volatile char *above)
{
    volatile char room[512] = {*above};

    return nowhere ? descend(room) + room[1] : 0;
}

static void *fault_in_thread(void *unused)
{
    fault();
    return unused;
}

static void fault_in_threads(void)
{
    pthread_t thread;

    for (int i = 0; i < 4; i++)
        pthread_create(&thread, NULL, fault_in_thread, NULL);
    pthread_join(thread, NULL);
}

static void use_own_stack(void)
{
    static char memory[1 << 17];

    sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof(memory)}, NULL);
}

static void chain_unseen(void)
{
    struct sigaction action = {.sa_sigaction = calls_on,
                               .sa_flags = SA_SIGINFO};

    handle(SIGSEGV, exits, 0);
    hidden_action(SIGSEGV, &action, &earlier);
}

static void lose_child(void)
{
    int status;

    if (fork() == 0)
        fault();
    wait(&status);
    printf("child %d\n", status);
}

static void use_up_descriptors(void)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){600, 600});
    while (dup(STDOUT_FILENO) >= 0)
        ;
}

static void meet(const char *fate)
{
#define FATE(name, steps)                                                      \
    if (strcmp(fate, name) == 0) {                                             \
        steps;                                                                 \
        return;                                                                \
    }
    FATE("fault", fault())
    FATE("abort", abort())
    FATE("sent", kill(getpid(), SIGBUS))
    FATE("threads", fault_in_threads())
    FATE("descriptors", use_up_descriptors(); fault())
    FATE("overflow", descend(""))
    FATE("overflow-handled", handle(SIGSEGV, raises, 0); descend(""))
    FATE("one-shot", handle(SIGSEGV, returns, SA_RESETHAND); fault())
    FATE("raises", handle(SIGSEGV, raises, SA_NODEFER); fault())
    FATE("raises-unseen", handle(SIGSEGV, raises_unseen, 0); fault())
    FATE("passes-on", handle(SIGSEGV, raises, SA_RESETHAND);
         handle(SIGSEGV, passes_on, SA_NODEFER); fault())
    FATE("chained", chain_unseen(); fault())
    FATE("chained-seen", chain_unseen(); raise(SIGSEGV))
    FATE("aborts", use_own_stack(); handle(SIGABRT, raises, 0);
         handle(SIGSEGV, aborts, SA_ONSTACK); fault())
    FATE("jumps", handle(SIGSEGV, jumps, 0);
         if (!sigsetjmp(recovery, 1)) fault(); raise(SIGKILL))
    FATE("finalizes", handle(SIGSEGV, finalizes, 0); fault())
    FATE("routine", take_routine_faults())
    FATE("routine-fault", take_routine_faults(); fault())
    FATE("ignored", signal(SIGBUS, SIG_IGN); raise(SIGBUS))
    FATE("child", lose_child())
    FATE("told", handle(SIGTERM, exits, 0); raise(SIGTERM))
    FATE("exit", exit(3))
    FATE("mpi-abort", last_words_abort(7); raise(SIGKILL))
    FATE("pmi-abort", write(STDOUT_FILENO, "cmd=abort exitcode=262\n", 23);
         raise(SIGKILL))
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    setvbuf(stdout, NULL, _IONBF, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20});
    if (strcmp(argv[2], "probed") == 0)
        last_words_start();
    meet(argv[1]);
    /* A healthy end waits for no agent. */
    printf("done\n");
    getchar();
    last_words_finalize();
    return 0;
}

// NOLINTEND(bugprone-signal-handler,cert-sig30-c)
