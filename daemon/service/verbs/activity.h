/* activity.h - the verb that tells what a job's ranks did over time. */
#ifndef DAEMON_VERBS_ACTIVITY_H
#define DAEMON_VERBS_ACTIVITY_H

#include "daemon/service/queries.h"

/* The "activity" of report.schema.json, for the job that lookup_job() finds. */
query_fn activity_query;

#endif
