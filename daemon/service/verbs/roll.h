/* roll.h - the running jobs, a page at a time and in small rows. */
#ifndef DAEMON_ROLL_H
#define DAEMON_ROLL_H

#include "daemon/service/queries.h"

/* "job_list" in report.schema.json, for the optional "user", "state", "limit"
 * and "cursor". Jobs come by state, then the oldest incident first, then by id.
 * Only a change of state or incident moves one, so the rest are neither
 * repeated nor skipped between pages. */
query_fn roll_page;

#endif
