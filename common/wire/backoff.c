#include "common/wire/backoff.h"

#include <event2/util.h>
#include <sys/param.h>

enum {
    FIRST_LIMIT_MS = 250,
    MAX_LIMIT_MS = 10000,
    STEADY_MS = 10000,
};

struct timeval backoff_next(struct backoff *backoff)
{
    uint32_t random;
    int64_t wait_ms;

    backoff->limit_ms =
        MIN(MAX(2 * backoff->limit_ms, FIRST_LIMIT_MS), MAX_LIMIT_MS);
    evutil_secure_rng_get_bytes(&random, sizeof(random));
    wait_ms = backoff->limit_ms / 2 + random % (backoff->limit_ms / 2 + 1);
    return (struct timeval){wait_ms / 1000, wait_ms % 1000 * 1000};
}

void backoff_note_connection(struct backoff *backoff, int64_t lasted_ms)
{
    if (lasted_ms >= STEADY_MS)
        backoff->limit_ms = 0;
}
