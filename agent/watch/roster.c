#include "agent/watch/roster.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/log.h"

static struct rank *insert(struct roster *roster, size_t at, uint32_t number)
{
    if (roster->count == ROSTER_MAX_RANKS) {
        if (!roster->overflowed)
            log_warning("a world has more than %d ranks on this node, and the "
                        "rest are not watched",
                        ROSTER_MAX_RANKS);
        roster->overflowed = true;
        return NULL;
    }
    roster->ranks =
        xreallocarray(roster->ranks, roster->count + 1, sizeof(void *));
    memmove(roster->ranks + at + 1, roster->ranks + at,
            (roster->count++ - at) * sizeof(void *));
    roster->ranks[at] = xcalloc(1, sizeof(struct rank));
    roster->ranks[at]->number = number;
    return roster->ranks[at];
}

void roster_update(struct roster *roster, const struct member *members,
                   size_t member_count)
{
    size_t at = 0;

    free(roster->members);
    roster->members = xcalloc(member_count, sizeof(*members));
    for (size_t i = 0; i < roster->count; i++)
        roster->ranks[i]->member_count = 0;
    for (size_t i = 0; i < member_count; i++) {
        uint32_t number = members[i].rank;
        struct rank *rank;

        roster->members[i] = members[i];
        while (at < roster->count && roster->ranks[at]->number < number)
            at++;
        rank = at < roster->count && roster->ranks[at]->number == number
                   ? roster->ranks[at]
                   : insert(roster, at, number);
        if (rank && rank->member_count++ == 0)
            rank->members = &roster->members[i];
    }
    /* A new process may be the program. */
    for (size_t i = 0; i < roster->count; i++)
        roster->ranks[i]->search_ms = 0;
}

void roster_clear(struct roster *roster)
{
    for (size_t i = 0; i < roster->count; i++) {
        rank_release(roster->ranks[i]);
        free(roster->ranks[i]);
    }
    free(roster->ranks);
    free(roster->members);
    *roster = (struct roster){0};
}
