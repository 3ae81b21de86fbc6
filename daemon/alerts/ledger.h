/* ledger.h - keeps each endpoint's open alerts in step with the incidents, and
 * puts a message in the outbox for each difference. It looks at states and not
 * at changes, so it may see a report any number of times. Store's thread only.
 *
 * Each function's argument has "routes", from routing_routes(), "now", the wall
 * time in milliseconds, and "site", the dashboard's URL, if there is one. */
#ifndef DAEMON_LEDGER_H
#define DAEMON_LEDGER_H

#include "common/store/store.h"

/* For store_put_and(). "changed" in argument says that the report's incident is
 * news. */
int ledger_take(struct store *store, const json_t *report,
                const json_t *argument, struct error *err);

/* Catches up with what happens without a report: silences that end, routes that
 * change, and messages that grow old. */
json_t *ledger_review(struct store *store, const json_t *argument,
                      struct error *err);

/* Queues the latest message of each open alert of the argument's "endpoint"
 * again, unless that has messages waiting. */
json_t *ledger_repeat(struct store *store, const json_t *argument,
                      struct error *err);

#endif
