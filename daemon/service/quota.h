/* quota.h - how many jobs and worlds one node may bring into the daemon, so
 * that none crowds out the others. Each counts for the node that first spoke of
 * it, while it lasts. Time is an argument. */
#ifndef DAEMON_QUOTA_H
#define DAEMON_QUOTA_H

#include "daemon/job/jobs.h"

/* Of both together. A full spool holds no more. */
#define QUOTA_PER_NODE 4096

/* How long one that is gone may still count. */
#define QUOTA_REVIEW_MS 5000

struct quota;

/* jobs must outlive the result. */
struct quota *quota_create(const struct jobs *jobs);

/* Accepts NULL. */
void quota_destroy(struct quota *quota);

/* Whether node may speak of the job, and of world unless that is NULL. It
 * always may of those that are there already. Logs a refusal now and then. */
bool quota_admits(struct quota *quota, const char *node, const Pb__JobKey *key,
                  const char *world);

void quota_tick(struct quota *quota, int64_t now_ms);

#endif
