#include "agent/discover/placement.h"

#include <string.h>

#include "common/base/text.h"

/* Slurm's variables also reach its own prolog and epilog, which run as root,
 * and the shell that salloc starts on a login node. */
static bool is_bystander(uid_t uid, const struct variables *environment)
{
    const void *source = environment->source;
    const char *context = environment->get(source, "SLURM_SCRIPT_CONTEXT");
    uint64_t owner;

    return (context && strstr(context, "_slurm")) ||
           (text_to_number(environment->get(source, "SLURM_JOB_UID"),
                           UINT32_MAX, &owner) &&
            owner != uid) ||
           (environment->get(source, "SLURM_JOB_NODELIST") &&
            !environment->get(source, "SLURMD_NODENAME"));
}

bool placement_same_job(const struct placement *a, const struct placement *b)
{
    return a->job.scheduler == b->job.scheduler &&
           strcmp(a->job.id, b->job.id) == 0;
}

struct placement placement_find(uid_t uid, const struct variables *environment,
                                const struct cgroup_job *cgroup,
                                const struct placement *parent)
{
    struct placement said = {0};
    struct placement held = {.contained = true};

    said.knows_attempt = scheduler_find_job(environment, &said.job);
    if (said.job.scheduler == SCHEDULER_SLURM && is_bystander(uid, environment))
        said = (struct placement){0};
    if (!cgroup) {
        /* A child is in its parent's job, whatever it has made of its
         * environment. Flux starts jobs from within jobs. */
        if (parent && parent->job.scheduler &&
            (parent->job.scheduler != SCHEDULER_FLUX || !said.job.scheduler))
            said = *parent;
        said.contained = false;
        return said;
    }
    held.job = cgroup->job;
    if (cgroup->uid != CGROUP_ANY_UID && cgroup->uid != uid)
        return (struct placement){0};
    if (parent && parent->knows_attempt && placement_same_job(parent, &held))
        said = *parent;
    if (placement_same_job(&said, &held)) {
        said.contained = true;
        return said;
    }
    /* The scheduler keeps processes of its own in the job's cgroup. */
    return uid == 0 ? (struct placement){0} : held;
}
