/* graves.h - the latest death of each of a world's ranks, in under 100 bytes a
 * rank: ranks of one report that ended alike share their record and stack. */
#ifndef DAEMON_GRAVES_H
#define DAEMON_GRAVES_H

#include "common/rankset.h"
#include "common/verdict/toll.h"

#define GRAVES_MAX (1U << 22)

/* What goes with the list's item at the same index. */
struct grave {
    uint64_t id;
    struct epitaph *epitaph; /* holds the item's record and stack */
    int64_t heard_ms;
    unsigned advances; /* the ticks with progress since then */
    bool told;
};

/* Start from {0}, and end with graves_clear(). */
struct graves {
    struct death_list list;
    struct grave *items;
    size_t capacity;
    uint32_t *slots; /* a hash table by rank, of indexes plus one */
};

void graves_clear(struct graves *graves);

/* The index of the rank's death, or -1. */
long graves_find(const struct graves *graves, uint32_t rank);

/* Takes the report's deaths that are new, and adds their ranks to buried. node
 * must outlive graves. Returns whether there were any. Their at_us is 0. */
bool graves_take(struct graves *graves, const char *node,
                 const Pb__Report *report, int64_t now_ms,
                 struct rankset *buried);

#endif
