/* standing.h - how a running job is doing, in a word. */
#ifndef DAEMON_STANDING_H
#define DAEMON_STANDING_H

#include "daemon/detect/roster.h"
#include "daemon/job/job.h"

/* Worst first. A job stands as its worst world does. */
enum condition {
    CONDITION_HUNG,
    CONDITION_CRASHED,
    CONDITION_SUSPECTED,
    CONDITION_SILENT,
    CONDITION_STILL,
    CONDITION_SUSPENDED,
    CONDITION_SLOWED,
    CONDITION_ADVANCING,
    CONDITION_NO_RANKS,
};

#define CONDITION_COUNT (CONDITION_NO_RANKS + 1)

/* As "state" in report.schema.json. */
const char *standing_name(enum condition condition);

/* It refers to the job, and is good until that changes. */
struct standing {
    enum condition condition;
    int64_t for_ms;         /* without progress, silent or slowed; else 0 */
    const json_t *incident; /* or NULL */
    uint64_t ranks;         /* of all live worlds */
    const struct roster *roster; /* of the worst; NULL without ranks */
};

struct standing standing_of(struct job *job, int64_t now_ms);

/* Negative if a is worse than b, and positive if it is better. */
int standing_compare(const struct standing *a, const struct standing *b);

/* As "status" in report.schema.json. The caller owns it. */
json_t *standing_json(const struct standing *standing);

#endif
