/* toll.h - among a world's deaths, who failed first and who merely followed. A
 * pure function. docs/crashes.md has the rules. */
#ifndef COMMON_TOLL_H
#define COMMON_TOLL_H

#include <stdbool.h>

#include "common/base/arena.h"
#include "wire.pb-c.h"

enum death_role {
    DEATH_PLAIN,   /* nothing failed, or this is part of a teardown */
    DEATH_EARLIER, /* the world went on without it */
    DEATH_CULPRIT,
    DEATH_BYSTANDER,
};

struct death {
    /* Several may share it, so its rank, id and age say nothing. */
    const Pb__Death *record;
    const Pb__Group *stack; /* or NULL */
    const char *node;
    int64_t at_us;
    uint32_t rank;
    bool outlived;         /* the world has made some progress since */
    bool survived;         /* and has kept it up */
    enum death_role role;  /* toll_take() sets it */
    const char *exception; /* "ValueError: ...", if a paste shows one */
};

/* At most one for each rank, in any order. */
struct death_list {
    struct death *items;
    size_t count;
    uint64_t revision; /* rises when an item is added or changed */
    bool uses_mpi;
    bool ended;      /* no rank is left, or will be seen again */
    bool deliberate; /* somebody has ended the job on purpose */
    bool judged;     /* they come with roles, and with ranks in their records */
};

struct toll {
    struct death *deaths; /* earliest first */
    size_t count;
    const struct death *first; /* the first culprit; NULL without a failure */
};

/* list may be NULL. The result lies in arena, and refers to list's records. */
struct toll toll_take(const struct death_list *list, uint32_t size,
                      struct arena *arena);

/* A fault other than abort(), or a memory kill: no peer's death explains it. */
bool toll_is_own_fault(const Pb__Death *record);

/* The frame that a person would name, or NULL: that of the fault, outside the
 * system's libraries, or else the application's innermost. */
const Pb__Frame *toll_site(const struct death *death);

#endif
