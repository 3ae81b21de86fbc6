/* habit.h - the cheapest sign that a world which has just advanced still does:
 * a rank enters the call that it entered before. It takes no stack. */
#ifndef AGENT_HABIT_H
#define AGENT_HABIT_H

#include "agent/watch/rank.h"

/* Start from {0}. */
struct habit {
    bool advanced; /* the owner sets it when all has been forgotten */
    unsigned hits; /* in a row */
    unsigned pause;
};

/* Aims tripwires at rank, unless they have lately missed or it is time for a
 * stack. Returns whether it did: then wait, and call habit_check(). */
bool habit_aim(struct habit *habit, struct rank *rank);

/* Removes those tripwires. Returns whether they show progress. */
bool habit_check(struct habit *habit, struct rank *rank);

#endif
