/* crew.h - the agent's watchers: one for each world, up to a limit for each
 * user and one for all. Event-loop thread only. */
#ifndef AGENT_CREW_H
#define AGENT_CREW_H

#include "agent/watch/world.h"
#include "common/base/mailbox.h"

struct crew;

struct crew_owner {
    struct mailbox *mailbox;
    /* A report is vital if it is a world's last, or tells of a new death. */
    void (*on_report)(void *owner, const Pb__Report *report, bool is_vital);
    void *owner;
};

/* Copies owner. A crew is never destroyed, as a stuck watcher may call it. */
struct crew *crew_create(const struct crew_owner *owner);

/* For worlds that start from now on. Comes before the first, and setup must
 * last for ever. */
void crew_configure(struct crew *crew, const struct world_setup *setup);

/* Passes on what has changed. Returns false if nobody watches that world. */
bool crew_update(struct crew *crew, const struct sighting *sighting);

/* For a world that nobody watches. It logs why, if that has to stay so. */
void crew_start(struct crew *crew, const struct sighting *sighting);

/* Returns false if nobody watches the round's world. */
bool crew_ask(struct crew *crew, const Pb__Round *round);

bool crew_has_job(const struct crew *crew, const Pb__JobKey *job);
bool crew_is_empty(const struct crew *crew);

/* Asks the job's watchers to send a last report and be done. */
void crew_dismiss(struct crew *crew, const Pb__JobKey *job);

/* Likewise for all, and for any that start later. */
void crew_leave(struct crew *crew);

#endif
