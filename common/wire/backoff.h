/* backoff.h - how long an agent waits before it dials the daemon again. The
 * jitter keeps a cluster's agents from all coming back at once. */
#ifndef COMMON_BACKOFF_H
#define COMMON_BACKOFF_H

#include <stdint.h>
#include <sys/time.h>

/* Start from {0}. */
struct backoff {
    int64_t limit_ms; /* of the last wait */
};

/* After a failure: the time to wait, whose limit doubles up to 10 s. */
struct timeval backoff_next(struct backoff *backoff);

/* A connection has ended. One that lasted makes the next wait short again. */
void backoff_note_connection(struct backoff *backoff, int64_t lasted_ms);

#endif
