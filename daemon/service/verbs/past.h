/* past.h - the verbs that search the history. They run on a thread and a
 * connection of their own, so that incidents are stored meanwhile. Their
 * arguments are those of common/store/history/history.h. */
#ifndef DAEMON_PAST_H
#define DAEMON_PAST_H

#include "daemon/service/queries.h"

/* The latest "limit" jobs: {"reports", "more", "filtered"}. With "brief",
 * incidents hold only their kind, and checkpoints are left out. */
query_fn past_history;

query_fn past_incidents;
query_fn past_incident;
query_fn past_signatures;
query_fn past_nodes;

#endif
