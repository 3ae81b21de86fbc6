/* The functions by which a program sets a signal's action. Each does what it
 * always does; then the relay goes back in, and is never shown. */
#include <signal.h>
#include <stddef.h>

#include "probe/last_words/next.h"
#include "probe/last_words/relay.h"

typedef int (*sigaction_fn)(int, const struct sigaction *, struct sigaction *);
typedef sighandler_t (*signal_fn)(int, sighandler_t);
typedef int (*raise_fn)(int);

DEFINE_NEXT(sigaction, sigaction_fn)
DEFINE_NEXT(raise, raise_fn)

INTERPOSED int sigaction(int sig, const struct sigaction *act,
                         struct sigaction *oact)
{
    int rc = next_sigaction()(sig, act, oact);

    if (rc == 0 && oact)
        relay_hide(oact);
    if (rc == 0 && act)
        relay_insert(sig);
    return rc;
}

static sighandler_t set_handler(signal_fn next, int number,
                                sighandler_t handler)
{
    struct sigaction old = {.sa_handler = next(number, handler)};

    relay_hide(&old);
    relay_insert(number);
    return old.sa_handler;
}

/* By a label, as the headers rename some of these and lack others. */
#define DEFINE_SIGNAL(name)                                                    \
    DEFINE_NEXT(name, signal_fn)                                               \
    INTERPOSED sighandler_t own_##name(int, sighandler_t) __asm__(#name);      \
    sighandler_t own_##name(int number, sighandler_t handler)                  \
    {                                                                          \
        return set_handler(next_##name(), number, handler);                    \
    }

DEFINE_SIGNAL(signal)
DEFINE_SIGNAL(bsd_signal)
DEFINE_SIGNAL(ssignal)
DEFINE_SIGNAL(sigset)
DEFINE_SIGNAL(sysv_signal)
DEFINE_SIGNAL(__sysv_signal)

/* UCX's handler restores the default behind our back, and then raises. */
INTERPOSED int raise(int sig)
{
    relay_insert(sig);
    return next_raise()(sig);
}
