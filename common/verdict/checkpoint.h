/* checkpoint.h - from the sets of files that nodes have seen written, to a
 * job's checkpoints and what is wrong with them. Pure functions. Times are on
 * the wall clock. The caller owns each JSON result, which is as in
 * report.schema.json. */
#ifndef COMMON_CHECKPOINT_H
#define COMMON_CHECKPOINT_H

#include <jansson.h>
#include <stdbool.h>

#include "common/base/arena.h"
#include "wire.pb-c.h"

#define CHECKPOINT_MAX_HISTORY 1000

/* One node's latest word on a set. */
struct set_evidence {
    const char *world;
    const char *node;
    uint32_t size; /* of the world */
    const Pb__FileSet *set;
    int64_t received_ms; /* its ages count back from then */
};

/* Sets of different nodes that were written together. */
struct checkpoint {
    const struct set_evidence **parts;
    size_t part_count;
    const Pb__FileSet *first;
    uint64_t files, bytes;
    int64_t began_ms, ended_ms;
    bool partial, lost;
    bool plain; /* open files that no name marks as a checkpoint */
};

/* Oldest first. */
struct checkpoint_list {
    struct arena *arena;
    struct checkpoint *items;
    size_t count;
};

/* What probes found, if any was made. */
struct storage_evidence {
    bool probed;
    bool answers;
    Pb__Shortage shortage;
};

/* The result lies in arena and refers to sets. */
struct checkpoint_list checkpoint_merge(const struct set_evidence *sets,
                                        size_t count, struct arena *arena);

/* Whether it is partial, and no complete one of its kind has followed. */
bool checkpoint_is_pending(const struct checkpoint_list *list,
                           const struct checkpoint *checkpoint);

/* The latest complete one of its kind before it, or NULL. With kept, only one
 * whose files are all still there. */
const struct checkpoint *checkpoint_before(const struct checkpoint_list *list,
                                           const struct checkpoint *checkpoint,
                                           bool kept);

/* "disk_full", "no_inodes", "quota", "size_limit", or NULL. */
const char *checkpoint_obstacle(const struct checkpoint *checkpoint);
const char *checkpoint_shortage_name(Pb__Shortage shortage);

/* checkpoint_json.c: a report's "checkpoints". */
json_t *checkpoint_history(const struct checkpoint_list *list);

/* Likewise: an incident's "checkpoint", which may be null. With only, it lists
 * no other partial checkpoint; without, those of world. */
json_t *checkpoint_facts(const struct checkpoint_list *list, const char *world,
                         const struct checkpoint *only,
                         struct storage_evidence storage, int64_t now_ms);

enum ending {
    ENDING_CLEAN,  /* exit status 0 */
    ENDING_FAILED, /* another */
    ENDING_KILLED,
};

/* checkpoint_incomplete.c: the incident of a job that has ended with no other,
 * less its id; or NULL. */
json_t *checkpoint_incomplete(const struct checkpoint_list *list,
                              enum ending ending, int64_t now_ms);

#endif
