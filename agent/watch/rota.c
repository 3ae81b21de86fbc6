#include "agent/watch/rota.h"

#include <sys/epoll.h>
#include <sys/param.h>
#include <unistd.h>

#include "agent/watch/stance.h"
#include "common/base/clock.h"

enum {
    REFRESHED = 8,
    SEEN = 4,
    MIN_LAP = 3,
};

static size_t parts(size_t count, size_t each)
{
    return (count + each - 1) / each;
}

/* Also if the kernel cannot tell. Closing a descriptor takes it off the list.
 */
static bool has_exits(struct rota *rota, const struct roster *roster)
{
    struct epoll_event event = {.events = EPOLLIN};
    bool unknown = false;

    if (!rota->has_epoll)
        rota->epoll = epoll_create1(EPOLL_CLOEXEC);
    rota->has_epoll = rota->epoll >= 0;
    for (size_t i = 0; i < roster->count; i++) {
        struct rank *rank = roster->ranks[i];

        if (rank_is_gone(rank) || rank->exit_listed)
            continue;
        rank->exit_listed =
            epoll_ctl(rota->epoll, EPOLL_CTL_ADD, rank->exit_fd, &event) == 0;
        unknown |= !rank->exit_listed;
    }
    return unknown || epoll_wait(rota->epoll, &event, 1, 0) != 0;
}

void rota_clear(struct rota *rota)
{
    if (rota->has_epoll)
        close(rota->epoll);
    *rota = (struct rota){0};
}

/* Returns whether it has another process. */
static bool refresh(struct rota *rota, struct rank *rank, struct lens *lens)
{
    pid_t pid = rank->process.pid;
    const Pb__InspectReply *program = rank->program;
    bool stopped = rank_is_stopped(rank);

    rank_refresh(rank, lens, clock_now_ms());
    rota->upset |= rank->process.pid != pid || rank->program != program ||
                   rank_is_stopped(rank) != stopped;
    return rank->process.pid != pid;
}

bool rota_refresh(struct rota *rota, const struct roster *roster, bool all,
                  struct lens *lens)
{
    size_t count = roster->count;
    size_t turns = MAX(REFRESHED, parts(count, ROTA_MAX_LAP));
    bool replaced = false;

    all = all || rota->upset || count <= ROSTER_FEW_RANKS ||
          has_exits(rota, roster);
    rota->upset = false;
    for (size_t i = 0; i < count; i++) {
        struct rank *rank = roster->ranks[(rota->next_refreshed + i) % count];

        if (all || rota->upset || i < turns || rank_is_unsettled(rank))
            replaced |= refresh(rota, rank, lens);
    }
    rota->next_refreshed += turns;
    return replaced;
}

static void refresh_chosen(struct rota *rota, const struct roster *roster,
                           struct lens *lens, struct rank *const *ranks,
                           size_t count)
{
    for (size_t i = 0; i < count && roster->count > ROSTER_FEW_RANKS; i++)
        refresh(rota, ranks[i], lens);
}

size_t rota_scouts(struct rota *rota, const struct roster *roster,
                   struct lens *lens, struct rank *scouts[ROTA_SCOUTS])
{
    size_t count = 0;

    if (!rank_is_gone(roster->ranks[rota->best_scout]))
        scouts[count++] = roster->ranks[rota->best_scout];
    for (size_t i = 0; i < roster->count && count < ROTA_SCOUTS; i++) {
        struct rank *rank = roster->ranks[rota->next_scout++ % roster->count];

        if (!rank_is_gone(rank) && (count == 0 || rank != scouts[0]))
            scouts[count++] = rank;
    }
    refresh_chosen(rota, roster, lens, scouts, count);
    return count;
}

bool rota_bears_witness(const struct rank *rank, bool uses_mpi,
                        int64_t fresh_ms)
{
    return uses_mpi ? stance_of(rank, fresh_ms).state == PB__STATE__COMPUTING
                    : !rank_is_gone(rank);
}

void rota_find_witness(struct rota *rota, const struct roster *roster,
                       bool uses_mpi, int64_t fresh_ms)
{
    rota->witness = NULL;
    if (rota_lap(roster) < MIN_LAP)
        return;
    for (size_t i = 0; i < roster->count && !rota->witness; i++) {
        if (rota_bears_witness(roster->ranks[i], uses_mpi, fresh_ms))
            rota->witness = roster->ranks[i];
    }
}

static size_t seen_in_turn(const struct roster *roster)
{
    return MAX(SEEN, parts(roster->count, ROTA_MAX_LAP));
}

size_t rota_share(struct rota *rota, const struct roster *roster,
                  struct lens *lens, struct rank *share[ROTA_MAX_SHARE])
{
    size_t turns = MIN(seen_in_turn(roster), roster->count);
    size_t count = 0;

    share[count++] = rota->witness;
    for (size_t i = 0; i < turns; i++) {
        struct rank *rank = roster->ranks[rota->next_seen++ % roster->count];

        if (rank != rota->witness)
            share[count++] = rank;
    }
    refresh_chosen(rota, roster, lens, share, count);
    return count;
}

size_t rota_lap(const struct roster *roster)
{
    return parts(roster->count, seen_in_turn(roster));
}
