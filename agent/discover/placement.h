/* placement.h - which job of a scheduler a process belongs to. Pure. */
#ifndef AGENT_PLACEMENT_H
#define AGENT_PLACEMENT_H

#include "agent/discover/cgroup.h"

struct placement {
    struct scheduler_job job; /* SCHEDULER_NONE if it is in none */
    bool contained;           /* the scheduler's cgroup bears it out */
    bool knows_attempt;
};

/* uid is the process's real one. cgroup is NULL unless a job's holds it, and
 * parent is NULL unless that has the same uid. */
struct placement placement_find(uid_t uid, const struct variables *environment,
                                const struct cgroup_job *cgroup,
                                const struct placement *parent);

bool placement_same_job(const struct placement *a, const struct placement *b);

#endif
