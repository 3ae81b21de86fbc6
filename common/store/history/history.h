/* history.h - questions about the jobs of a store, be it a cluster's database
 * or a user's runs in memory. They only read, and never hold up a writer on
 * another connection.
 *
 * arguments is an object, all of whose members are optional. These come from
 * the asker, as text or numbers: user, node, kind, executable, signature,
 * since, until, limit and cursor. These must not: cluster, owner (the one uid
 * whose jobs count), admin and live_ms (the time, if jobs without an end are
 * known to run).
 *
 * Each returns a value that the caller owns, or NULL on failure. The shapes are
 * in report.schema.json. */
#ifndef COMMON_HISTORY_H
#define COMMON_HISTORY_H

#include "common/store/store.h"

typedef json_t *history_fn(struct store *store, const json_t *arguments,
                           struct error *err);

/* Reads now what the next question would else have to: at first all jobs, and
 * from then on those that have changed. Returns JSON null. */
history_fn history_prepare;

/* An array of the jobs' serial numbers, the latest start first: at most most,
 * whatever the limit. */
json_t *history_jobs(struct store *store, const json_t *arguments, size_t most,
                     struct error *err);

/* An incident_list, a signature_list and a node_list. */
history_fn history_incidents;
history_fn history_signatures;
history_fn history_nodes;

/* The report that holds just the incident "id"; JSON null if there is none. */
history_fn history_incident;

#endif
