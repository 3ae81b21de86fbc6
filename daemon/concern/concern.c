#include "daemon/concern/concern.h"

#include "daemon/concern/knot.h"
#include "daemon/concern/livelock.h"
#include "daemon/concern/straggler.h"

const struct concern *const all_concerns[] = {
    /* A deadlock among some of the ranks. */
    &knot_concern,

    /* Calls return, but the application's steps stand still. */
    &livelock_concern,

    /* The same few ranks hold up the rest. */
    &straggler_concern,

    NULL,
};
