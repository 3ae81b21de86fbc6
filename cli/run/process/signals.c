#include "cli/run/process/signals.h"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "common/base/alloc.h"

static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
static const int ends[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT};

static sigset_t taken_signals(void)
{
    sigset_t set;

    sigfillset(&set);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&set, faults[i]);
    return set;
}

static sigset_t ending_signals(void)
{
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        sigaddset(&set, ends[i]);
    return set;
}

void signals_take_over(struct signal_state *saved)
{
    /* With SIGCHLD ignored, the kernel would discard the command's status. */
    struct sigaction standard = {.sa_handler = SIG_DFL};
    sigset_t set = taken_signals();

    pthread_sigmask(SIG_BLOCK, &set, &saved->mask);
    sigaction(SIGCHLD, &standard, &saved->child_action);
}

void signals_restore(const struct signal_state *saved)
{
    sigaction(SIGCHLD, &saved->child_action, NULL);
    pthread_sigmask(SIG_SETMASK, &saved->mask, NULL);
}

void signals_reset(void)
{
    sigset_t none;

    for (int number = 1; number < NSIG; number++) {
        /* After a short command, SIGTERM from `run` may be here already. */
        if (number != SIGTERM)
            signal(number, SIG_IGN);
        signal(number, SIG_DFL);
    }
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
}

int signals_open(void)
{
    sigset_t set = taken_signals();

    return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

bool signals_read(int fd, struct signal_event *event)
{
    struct signalfd_siginfo info;

    if (read(fd, &info, sizeof(info)) != sizeof(info))
        return false;
    *event = (struct signal_event){(int)info.ssi_signo, (pid_t)info.ssi_pid};
    return true;
}

bool signals_is_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

bool signals_is_end(int number)
{
    sigset_t set = ending_signals();

    return sigismember(&set, number) == 1;
}

void signals_allow_end(void)
{
    const struct timespec now = {0};
    sigset_t set = ending_signals();

    while (sigtimedwait(&set, NULL, &now) > 0)
        continue;
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

void signals_deliver(int number)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, number);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
}

void signals_die_of(int number)
{
    /* Unlike RLIMIT_CORE, this also stops a dump to a program. */
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    raise(number);
    signals_deliver(number);
}
