/* watcher.h - a thread that watches one world, so that a slow or stuck look at
 * one job delays no other. Call it from the event-loop thread only. */
#ifndef AGENT_WATCHER_H
#define AGENT_WATCHER_H

#include "agent/watch/world.h"
#include "common/base/mailbox.h"

struct watcher;

/* The calls come on the event loop. */
struct watcher_owner {
    struct mailbox *mailbox;
    void (*on_report)(void *owner, const Pb__Report *report);
    /* The world has ended or the watcher has left. Destroy it now. */
    void (*on_done)(void *owner, struct watcher *watcher);
    void *owner;
};

/* Copies sighting and owner. Returns NULL with errno set on failure. */
struct watcher *watcher_start(const struct world_setup *setup,
                              const struct sighting *sighting,
                              const struct watcher_owner *owner);

/* Only from on_done. */
void watcher_destroy(struct watcher *watcher);

/* Only from on_done: a sighting that came too late for it, or NULL. */
const struct sighting *watcher_unread(const struct watcher *watcher);

bool watcher_is_of(const struct watcher *watcher, const Pb__JobKey *job,
                   const char *world);

/* Copies sighting. */
void watcher_update(struct watcher *watcher, const struct sighting *sighting);

/* Asks for an answer to round. Of several that wait, the last is answered. */
void watcher_ask(struct watcher *watcher, const Pb__Round *round);

/* Asks it to send a last report and be done. */
void watcher_leave(struct watcher *watcher);

#endif
