/* cgroup.h - the job whose control group holds a process, in version 1 or 2. */
#ifndef AGENT_CGROUP_H
#define AGENT_CGROUP_H

#include <sys/types.h>

#include "common/scheduler.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"
#define CGROUP_ANY_UID ((uid_t)-1)

struct cgroup_job {
    struct scheduler_job job; /* a cgroup does not tell the attempt */
    uid_t uid;                /* CGROUP_ANY_UID if the path names none */
};

/* Whether groups, the text of /proc/PID/cgroup, shows a job's cgroup that only
 * root can have made: users name cgroups freely under a delegated subtree. */
bool cgroup_find_job(const char *groups, const char *mount,
                     struct cgroup_job *found);

#endif
