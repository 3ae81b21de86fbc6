/* track_errors.c - the program's error handlers.
 *
 * A handler may leave by longjmp() or an exception, and the board would show
 * the failed call for ever. So MPI is given a relay in its place, which takes
 * the call down first.
 */
#include "probe/track.h"

/* MPI passes the object, the code, and up to three words of its own. */
typedef void (*error_handler)(word, word, word, word, word);

#define RELAYS(RELAY)                                                          \
    RELAY(0) RELAY(1) RELAY(2) RELAY(3) RELAY(4) RELAY(5) RELAY(6) RELAY(7)

enum {
    RELAY_COUNT = 8
};

static word handlers[RELAY_COUNT];

__attribute__((noinline)) static void relay(word a, word b, word c, word d,
                                            word e, int number)
{
    bool inside = thread.slot && thread.slot->depth;
    struct thread_pause pause;

    if (inside) {
        if (thread.slot->current.sequence)
            communicators_disown(thread.slot->current.communicator);
        thread_pause(&pause);
    }
    ((error_handler)handlers[number])(a, b, c, d, e);
    if (inside)
        thread_resume(&pause);
}

#define RELAY(n)                                                               \
    static void relay_##n(word a, word b, word c, word d, word e)              \
    {                                                                          \
        relay(a, b, c, d, e, n);                                               \
    }
RELAYS(RELAY)
#undef RELAY

#define RELAY(n) relay_##n,
static const error_handler relays[RELAY_COUNT] = {RELAYS(RELAY)};
#undef RELAY

static word relay_for(word handler)
{
    for (int i = 0; handler && i < RELAY_COUNT; i++) {
        word seen = 0;

        if (__atomic_compare_exchange_n(&handlers[i], &seen, handler, false,
                                        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) ||
            seen == handler)
            return (word)relays[i];
    }
    return handler;
}

int track_handler(struct invocation *in)
{
    in->arguments[1] = relay_for(in->arguments[1]);
    return track_plain(in);
}
