/* look.h - examines ranks together: takes their stacks and aims tripwires. */
#ifndef AGENT_LOOK_H
#define AGENT_LOOK_H

#include "agent/watch/rank.h"

enum look_depth {
    LOOK_GLANCE, /* only the threads that call MPI */
    LOOK_FULL,   /* all threads and children, and whether calls do work */
    LOOK_DUMP,   /* the same, and through ptrace if there is no other way */
    LOOK_STACKS, /* a dump that does not ask whether calls do work */
};

/* Returns whether it saw progress. Gone ranks may be among ranks. */
bool look_at(struct lens *lens, struct rank *const *ranks, size_t count,
             enum look_depth depth);

/* After a full look: gathers what a verdict must not do without. Tries every
 * entry tripwire, and samples spinning calls until it can tell whether they
 * work. Returns whether it saw progress. */
bool look_closer(struct lens *lens, struct rank *const *ranks, size_t count);

#endif
