/* alerts.h - web hooks: the way in for the rest of the daemon.
 *
 *     report -> ledger -> outbox  |  courier -> formats -> http
 *        the store's thread       |  the event loop, as are all these calls */
#ifndef DAEMON_ALERTS_H
#define DAEMON_ALERTS_H

#include "daemon/alerts/courier.h"

struct alerts;

/* It has no endpoint until alerts_configure(). */
struct alerts *alerts_create(struct event_base *base,
                             struct recorder *recorder);

/* Call after recorder_destroy(). Accepts NULL. */
void alerts_destroy(struct alerts *alerts);

/* Takes up config's web hooks, and what waits for them. Returns 0, or -1 with
 * nothing changed. */
int alerts_configure(struct alerts *alerts, const struct config *config,
                     struct error *err);

/* Later messages link to their incident on the dashboard at this URL, which is
 * copied. With NULL they have no link. */
void alerts_link_to(struct alerts *alerts, const char *site);

/* In place of recorder_put(): stores report and its alerts in one transaction.
 * changed says that its one incident is news. */
void alerts_record(struct alerts *alerts, const json_t *report, bool changed);

/* Alerts for open incidents that no silence covers any more. */
void alerts_review(struct alerts *alerts);

/* Reviews and repeats when that is due. A service calls it often. */
void alerts_tick(struct alerts *alerts, int64_t now_ms);

/* The couriers of the configured web hooks, or NULL past the last. */
struct courier *alerts_courier(const struct alerts *alerts, size_t index);

/* Whether all that was recorded has been delivered or given up. */
bool alerts_are_idle(const struct alerts *alerts);

/* Tells how a test went: an array of {name, host, format, signed, delivered,
 * outcome}. */
typedef void alerts_tested_fn(void *owner, const json_t *outcomes);

/* Posts a test to the web hook of that name, or to all for NULL, past outbox,
 * routes and silences. Returns 0 and calls tested later, or returns -1. */
int alerts_test(struct alerts *alerts, const char *name, const char *cluster,
                alerts_tested_fn *tested, void *owner, struct error *err);

#endif
