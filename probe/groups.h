/* groups.h - a communicator's members, as runs of world ranks on the board.
 * The caller serializes these calls. */
#ifndef PROBE_GROUPS_H
#define PROBE_GROUPS_H

#include "probe/calls.h"

struct group {
    struct board_group published;
    /* Equal in all members. Of the whole list, or if that would take too long
     * to learn, of its length and its first. */
    uint64_t digest;
    bool whole;
};

/* Asks MPI, which sends no message for it. Returns false if that fails. */
bool groups_learn(word communicator, bool remote, struct group *group);

/* Of count ranks from first on, without asking. */
struct board_group groups_range(int first, int count);

static inline uint64_t groups_mix(uint64_t digest, uint64_t value)
{
    digest = (digest ^ digest >> 31) * UINT64_C(0xbf58476d1ce4e5b9) + value + 1;
    return (digest ^ digest >> 29) * UINT64_C(0x9e3779b97f4a7c15);
}

#endif
