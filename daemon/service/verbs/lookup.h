/* lookup.h - which job a query means. To a user, another user's job is the same
 * as none. */
#ifndef DAEMON_LOOKUP_H
#define DAEMON_LOOKUP_H

#include "daemon/service/queries.h"

/* Whose jobs the query is about, from its optional "owner" and the caller's
 * rights: a uid, STORE_ANY for everyone's, or one that no job has. */
int64_t lookup_owner(const struct query *query);

/* Whether a report's "job" is that owner's, and the optional "user"'s. That is
 * text: a uid, which stands for "owner", or a name as jobs have it. */
bool lookup_fits_user(const struct query *query, const json_t *job);

/* Finds the job, live or stored, from "id" and the optional "owner", "user" and
 * "attempt". Anyone can claim an id, so among owners the one that a scheduler
 * vouches for wins, and then the latest. Of that owner's attempts the last
 * wins. key->id belongs to the query. Returns false once it has ended the
 * query: with null if there is no such job. */
bool lookup_job(struct query *query, Pb__JobKey *key);

/* As query_read_store(), for a job that is no longer live. The argument's "key"
 * has its "cluster", "id", "uid" and "attempt". */
void lookup_read_stored(struct query *query, const Pb__JobKey *key,
                        recorder_task_fn *task);

#endif
