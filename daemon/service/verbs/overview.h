/* overview.h - the verb that counts what the caller may see. */
#ifndef DAEMON_OVERVIEW_H
#define DAEMON_OVERVIEW_H

#include "daemon/service/queries.h"

/* "overview" in report.schema.json. */
query_fn overview_query;

#endif
