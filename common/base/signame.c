#include "common/base/signame.h"

#include <signal.h>
#include <stdio.h>

#include "common/base/alloc.h"

#define NAMED(signal) [signal] = #signal

/* Those that can end a process. */
static const char *const names[] = {
    NAMED(SIGHUP),  NAMED(SIGINT),  NAMED(SIGQUIT),   NAMED(SIGILL),
    NAMED(SIGTRAP), NAMED(SIGABRT), NAMED(SIGBUS),    NAMED(SIGFPE),
    NAMED(SIGKILL), NAMED(SIGUSR1), NAMED(SIGSEGV),   NAMED(SIGUSR2),
    NAMED(SIGPIPE), NAMED(SIGALRM), NAMED(SIGTERM),   NAMED(SIGSTKFLT),
    NAMED(SIGXCPU), NAMED(SIGXFSZ), NAMED(SIGVTALRM), NAMED(SIGPROF),
    NAMED(SIGIO),   NAMED(SIGPWR),  NAMED(SIGSYS),
};

char *signame_format(int number, char text[SIGNAME_SIZE])
{
    if (number > 0 && number < (int)COUNT_OF(names) && names[number])
        snprintf(text, SIGNAME_SIZE, "%s", names[number]);
    else if (number >= SIGRTMIN && number <= SIGRTMAX)
        snprintf(text, SIGNAME_SIZE, "SIGRTMIN+%d", number - SIGRTMIN);
    else
        snprintf(text, SIGNAME_SIZE, "SIG%d", number);
    return text;
}
