/* tenancy.h - the jobs on this node, from the census and the scheduler's hooks.
 * Tells the daemon when each starts and ends. Event-loop thread only. It lasts
 * as long as the program. */
#ifndef AGENT_TENANCY_H
#define AGENT_TENANCY_H

#include "agent/discover/census.h"
#include "agent/service/uplink.h"

/* For how long a job that has ended can still be asked about. */
#define TENANCY_MEMORY_MS 600000

struct tenancy;

struct tenancy_owner {
    struct event_base *base;
    struct mailbox *mailbox;
    struct uplink *uplink;
    /* Whether a world of job has yet to send its last report. */
    bool (*is_watched)(void *owner, const Pb__JobKey *job);
    /* The scheduler has ended job, and some of its ranks linger. */
    void (*dismiss)(void *owner, const Pb__JobKey *job);
    void *owner;
};

/* Where a job's files are, and whose. */
struct tenancy_home {
    /* Absolute paths that the job's owner chose; NULL if unknown. */
    const char *output;
    const char *directory;
    /* The batch script runs here; or rank 0, if no scheduler tells. */
    bool first_node;
    bool vouched;
    const struct credentials *credentials; /* NULL if unknown */
};

/* Takes up what hooks have left in spool, the agent's directory. */
struct tenancy *tenancy_create(const char *spool,
                               const struct tenancy_owner *owner);

void tenancy_take_census(struct tenancy *tenancy,
                         const struct census_result *result);

/* Returns 0, or -1 if the caller is not root or the hook is malformed. */
int tenancy_take_hook(struct tenancy *tenancy, uid_t caller,
                      const Pb__Hook *hook, struct error *err);

/* The connection to the daemon has come up. */
void tenancy_announce(struct tenancy *tenancy);

/* Whether the scheduler's epilog has ended job. */
bool tenancy_is_closed(const struct tenancy *tenancy, const Pb__JobKey *job);

/* Whether job is or lately was on this node. What home points to lives until
 * arena is destroyed or the event loop runs again, whichever comes first. */
bool tenancy_find_home(struct tenancy *tenancy, const Pb__JobKey *job,
                       struct tenancy_home *home, struct arena *arena);

#endif
