#include "daemon/concern/concern.h"

#include "daemon/concern/livelock.h"

const struct concern *const all_concerns[] = {
    /* A deadlock among some of the ranks. */

    /* Calls return, but the application's steps stand still. */
    &livelock_concern,

    /* The same few ranks hold up the rest. */

    NULL,
};
