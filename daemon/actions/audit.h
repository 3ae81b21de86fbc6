/* audit.h - the audit trail: for each incident, one entry as "action" in
 * report.schema.json. Each function is a task for recorder_do(). */
#ifndef DAEMON_ACTIONS_AUDIT_H
#define DAEMON_ACTIONS_AUDIT_H

#include "common/store/store.h"

/* Both take {entry, per_job, per_hour}, and return {entry, settled, won}: what
 * is stored now, and whether that is the last word on the incident. */

/* Stores a skip that may yet give way, unless the incident is settled. */
json_t *audit_note(struct store *store, const json_t *argument,
                   struct error *err);

/* Settles the incident with the entry, or with a skip if precedents forbid it.
 * won says that this call stored the entry, which one call at most does. */
json_t *audit_claim(struct store *store, const json_t *argument,
                    struct error *err);

/* Replaces the entry that a claim stored. Takes and returns the same. */
json_t *audit_finish(struct store *store, const json_t *argument,
                     struct error *err);

/* At the start: the outcome of what an earlier daemon started is unknown.
 * Returns 0 or -1. It is no task. */
int audit_recover(struct store *store, struct error *err);

/* Takes {uid, admin, limit, job}, of which the last two may be missing. Returns
 * {format, actions}, newest first. */
json_t *audit_list(struct store *store, const json_t *argument,
                   struct error *err);

/* What the job's owner may see of an entry. The caller owns it. */
json_t *audit_public_part(const json_t *entry);

#endif
