/* diagnose.h - from a world's stacks to a kind, a culprit and a next step.
 * A pure function. */
#ifndef COMMON_DIAGNOSE_H
#define COMMON_DIAGNOSE_H

#include <jansson.h>
#include <stdbool.h>

#include "wire.pb-c.h"

struct death_list;
struct paste;

struct node_evidence {
    const char *node;
    const Pb__Report *report; /* the node's answer to a round */
    /* For how long its agent has been silent, if it counts as lost. Its report
     * then holds only its ranks. */
    int64_t lost_ms;
};

/* Ranks below size that no group covers are unseen. */
struct evidence {
    uint32_t size;
    bool confirmed;
    const struct node_evidence *nodes;
    size_t node_count;
    bool advancing;                  /* on the nodes that are not lost */
    const struct death_list *deaths; /* or NULL */
    const struct paste *paste;       /* NULL for a world that is watched */
};

/* Returns an incident as in report.schema.json, less the members that are the
 * daemon's to add: id, world, began, detected, resolved and stalled_seconds.
 * It is only suspected, whatever evidence says, while a rank is unseen, at work
 * or asleep. Returns NULL if the picture is no hang, as when every rank
 * computes; for a paste, that is of kind unknown. The caller owns the result.
 */
json_t *diagnose(const struct evidence *evidence);

/* Whether two diagnoses have the same kind, certainty and culprits. */
bool diagnose_agrees(const json_t *a, const json_t *b);

/* Only those members of an incident that show the merged stacks, of any
 * picture. The caller owns the result. */
json_t *diagnose_stacks(const struct evidence *evidence);

/* One stack, as a group's "frames". The caller owns the result. */
json_t *diagnose_frames(Pb__Frame *const *frames, size_t count);

#endif
