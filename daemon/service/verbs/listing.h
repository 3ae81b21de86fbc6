/* listing.h - the verbs that tell of jobs. Each takes an optional "owner". */
#ifndef DAEMON_LISTING_H
#define DAEMON_LISTING_H

#include "daemon/service/queries.h"

/* The running jobs, worst first: {"jobs": [{"job", "status"}], "omitted"}. With
 * "brief", each job is a string, as from lineup_row(). */
query_fn listing_jobs;

/* The report of the job that lookup_job() finds, with a "status" if it runs. */
query_fn listing_show;

#endif
