/* activity.h - what a job's ranks did over time, wherever that is kept. */
#ifndef CLI_ACTIVITY_H
#define CLI_ACTIVITY_H

#include "cli/inquiry.h"

/* The "activity" of report.schema.json for the job of a report: from the run's
 * archive if there is one, else from the cluster. The caller owns it. Returns
 * NULL on failure. */
json_t *activity_of(const struct inquiry *inquiry, const json_t *report,
                    struct error *err);

#endif
