/* part.h - one node's part of a job, and what its agent would say of it. */
#ifndef LOAD_PART_H
#define LOAD_PART_H

#include "tests/bench/scale/load/plan.h"
#include "wire.pb-c.h"

/* Start with part_init(), and end with part_clear(). */
struct part {
    struct slot job; /* a copy, which outlasts the job */
    uint32_t node;   /* within the slot */
    struct arena *arena;
    char *ranks;
    char *waiting; /* all but the culprit; NULL until the job hangs */
    uint64_t incarnation;
    uint64_t sequence;
    uint64_t progress;
    int64_t checkpoints; /* that have been told */
};

void part_init(struct part *part, const struct slot *job, uint32_t node);
void part_clear(struct part *part);

/* Each result lives in arena, and may refer to part. */
Pb__JobStart *part_start(struct part *part, int64_t now_ms,
                         struct arena *arena);
Pb__JobEnd *part_end(struct part *part, struct arena *arena);

/* The report of an interval. */
Pb__Report *part_sample(struct part *part, int64_t now_ms, struct arena *arena);
Pb__Report *part_answer(struct part *part, uint64_t round, int64_t now_ms,
                        struct arena *arena);

/* The last report, with each rank's exit. A hung job's ranks were killed. */
Pb__Report *part_leave(struct part *part, int64_t now_ms, struct arena *arena);

#endif
