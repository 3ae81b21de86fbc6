/* warden.h - follows all concerns of one world, takes the stacks that they ask
 * for, and keeps the one incident that they may have open. For detector.c. */
#ifndef DAEMON_WARDEN_H
#define DAEMON_WARDEN_H

#include "daemon/concern/concern.h"
#include "daemon/detect/detector.h"

struct warden;

/* All but round_base must outlive it. concerns is like all_concerns. */
struct warden *warden_create(const struct concern *const *concerns,
                             const struct detect_config *config,
                             const struct detector_actions *actions,
                             struct roster *roster, uint64_t round_base);

void warden_destroy(struct warden *warden);

/* For a report that the roster has just taken. */
void warden_take(struct warden *warden, struct node *node,
                 const Pb__Report *report, int64_t now_ms);

/* May ask nodes, and open, update or resolve its incident. It does none of that
 * while it yields to the detector, whose rounds share the roster with it. */
void warden_tick(struct warden *warden, const struct survey *survey,
                 bool yields, int64_t now_ms);

/* Its open incident, or NULL. */
const struct hang *warden_incident(const struct warden *warden);

/* Whether it has one, and that would grow into a hang of the whole world. */
bool warden_has_cause(const struct warden *warden);

/* Ends its incident: as resolved, or silently because a hang takes it over. */
void warden_resolve(struct warden *warden, int64_t now_ms);
void warden_forget(struct warden *warden);

/* Takes up a copy of an earlier daemon's incident, if that was a concern's. */
bool warden_restore(struct warden *warden, const struct hang *hang);

bool warden_awaits(const struct warden *warden, const struct node *node);

#endif
