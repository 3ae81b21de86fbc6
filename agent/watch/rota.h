/* rota.h - which of a world's ranks are read in an interval in which it is
 * known to advance or to compute, so that many ranks cost little more than a
 * few. */
#ifndef AGENT_ROTA_H
#define AGENT_ROTA_H

#include "agent/watch/roster.h"

#define ROTA_SCOUTS 2
/* In this many intervals at most, each rank has been in a share. */
#define ROTA_MAX_LAP 32
#define ROTA_MAX_SHARE (1 + ROSTER_MAX_RANKS / ROTA_MAX_LAP)

/* Start from {0}. */
struct rota {
    size_t best_scout; /* the rank whose tripwire fired last */
    size_t next_scout;
    size_t next_refreshed;
    size_t next_seen;
    bool upset; /* a rank may have changed, and others with it */
    /* At the last look it computed, so the world cannot be blocked while it
     * still does. NULL if there is none, or the world has advanced since. */
    struct rank *witness;
    bool has_epoll;
    int epoll; /* of the ranks' exit_fd */
};

void rota_clear(struct rota *rota);

/* Refreshes some ranks in turn. Refreshes all if told to, if one has ended, or
 * if one of those has changed. Returns whether a rank has another process. */
bool rota_refresh(struct rota *rota, const struct roster *roster, bool all,
                  struct lens *lens);

/* The best scout and the next in turn, refreshed. Returns how many. */
size_t rota_scouts(struct rota *rota, const struct roster *roster,
                   struct lens *lens, struct rank *scouts[ROTA_SCOUTS]);

/* Whether it computes. Any rank that lives will do in a world without MPI,
 * which raises no alarm. */
bool rota_bears_witness(const struct rank *rank, bool uses_mpi,
                        int64_t fresh_ms);

/* After a look at all ranks. Finds none where a share would save little. */
void rota_find_witness(struct rota *rota, const struct roster *roster,
                       bool uses_mpi, int64_t fresh_ms);

/* The witness and then the next in turn, refreshed. Returns how many. */
size_t rota_share(struct rota *rota, const struct roster *roster,
                  struct lens *lens, struct rank *share[ROTA_MAX_SHARE]);

/* The intervals between two turns of one rank in a share. */
size_t rota_lap(const struct roster *roster);

#endif
