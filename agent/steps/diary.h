/* diary.h - what one rank has said of its steps and phases, and for how long
 * each phase has been seen. Pure functions. */
#ifndef AGENT_DIARY_H
#define AGENT_DIARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "include/jobpulse.h"

/* A phase that is declared to be longer has no limit. */
#define DIARY_MAX_SECONDS 1e9

struct diary_phase {
    int64_t serial;   /* 0 in a free slot */
    int64_t limit_ms; /* 0 for none */
    int64_t elapsed_ms;
    char name[JOBPULSE_NAME_BYTES_]; /* scrubbed */
};

/* Start from {0}. */
struct diary {
    bool read;       /* a page has been taken */
    int64_t changes; /* 0 before the first step */
    int64_t step;
    bool done;
    struct diary_phase phases[JOBPULSE_PHASES_];
};

/* What has happened between two pages. The first page shows neither. */
struct diary_news {
    bool stepped;
    bool changed_phase;
};

/* Takes any bytes as the rank's page, passed_ms after the last. Bytes that are
 * no page of a known version empty the diary. */
struct diary_news diary_take(struct diary *diary, const void *bytes,
                             size_t size, int64_t passed_ms);

#endif
