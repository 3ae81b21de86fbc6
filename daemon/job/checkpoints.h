/* checkpoints.h - what a job's nodes have said of the files that it writes.
 * Times are on the wall clock. The caller owns each JSON result. */
#ifndef DAEMON_CHECKPOINTS_H
#define DAEMON_CHECKPOINTS_H

#include "common/verdict/checkpoint.h"

/* Past either, the sets that were heard of longest ago are forgotten. */
#define CHECKPOINTS_MAX_SETS 16384
#define CHECKPOINTS_MAX_BYTES (64 << 20)

struct checkpoints;

struct checkpoints *checkpoints_create(void);
void checkpoints_destroy(struct checkpoints *checkpoints);

void checkpoints_report(struct checkpoints *checkpoints, const char *node,
                        const Pb__Report *report, int64_t now_ms);

/* Sets the "checkpoint" of an incident of any kind, from its "world". */
void checkpoints_annotate(const struct checkpoints *checkpoints,
                          json_t *incident, int64_t now_ms);

/* Keeps a reference to a stored history, which nodes will not tell again. */
void checkpoints_restore(struct checkpoints *checkpoints, json_t *history);

json_t *checkpoints_history(struct checkpoints *checkpoints);

/* As checkpoint_incomplete(). */
json_t *checkpoints_judge(const struct checkpoints *checkpoints,
                          enum ending ending, int64_t now_ms);

#endif
