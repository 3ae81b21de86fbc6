#include "agent/discover/examine.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/hash.h"
#include "common/base/text.h"

static void name_after_launcher(const struct processes *processes,
                                struct process *process)
{
    const struct process *launcher =
        processes_find(processes, process->launcher);
    struct identity *identity = &process->identity;
    struct strings arguments;

    strings_read(process->launcher, "cmdline", &arguments);
    identity_from_launcher(&arguments, process->launcher, identity);
    free(arguments.bytes);
    /* Ports and pids are used again. */
    if (launcher && identity->local)
        identity->salt =
            hash_number(identity->salt, launcher->stat.start_ticks);
}

/* Whether own is just what a child inherits from its parent. */
static bool is_inherited(const struct identity *own,
                         const struct identity *parent)
{
    return own->rank == parent->rank && own->size == parent->size &&
           (!own->world[0] || strcmp(own->world, parent->world) == 0);
}

static bool only_carries(const struct process *process,
                         const struct process *parent,
                         const struct identity *own)
{
    return identity_is_launcher(process->stat.name) ||
           (parent && parent->is_carrier && own->world[0] &&
            is_inherited(own, &parent->identity));
}

static bool is_orphan(const struct processes *processes,
                      const struct process *process)
{
    return process->stat.parent == (processes->root ? processes->root : 1);
}

/* parent is NULL unless it has the same owner. */
static void identify(struct processes *processes, struct process *process,
                     const struct process *parent,
                     const struct strings *environment)
{
    struct identity own;
    bool is_rank = identity_from_environment(environment, &own);

    process->is_carrier = false;
    if (parent && parent->is_member &&
        (!is_rank || is_inherited(&own, &parent->identity))) {
        process->identity = parent->identity;
        process->launcher = parent->launcher;
    } else if (is_rank && !process->is_member &&
               only_carries(process, parent, &own)) {
        process->identity = own;
        process->is_carrier = true;
        return;
    } else {
        /* An orphan's world can no longer be told from its launcher. */
        if (!is_rank || (!own.world[0] && is_orphan(processes, process)) ||
            (process->is_member && is_inherited(&own, &process->identity)))
            return;
        process->identity = own;
        process->launcher = process->stat.parent;
        if (!own.world[0])
            name_after_launcher(processes, process);
    }
    process->is_member = true;
    processes->changed = true;
}

static bool read_cgroup(pid_t pid, struct cgroup_job *found)
{
    char path[32];
    char groups[8192];

    snprintf(path, sizeof(path), "/proc/%d/cgroup", pid);
    return procfs_read(AT_FDCWD, 0, path, groups, sizeof(groups)) == 0 &&
           cgroup_find_job(groups, CGROUP_MOUNT, found);
}

static bool is_at_top(const struct process *process,
                      const struct process *parent)
{
    if (process->is_member && !process->placement.contained &&
        !(parent && parent->is_member))
        return true;
    return process->placement.knows_attempt &&
           !(parent && parent->placement.knows_attempt &&
             placement_same_job(&parent->placement, &process->placement));
}

/* In doubt, a job has opted out. */
static bool is_set(const char *value)
{
    static const char *const unset[] = {"", "0", "false", "no", "off"};

    for (size_t i = 0; value && i < COUNT_OF(unset); i++) {
        if (strcasecmp(value, unset[i]) == 0)
            return false;
    }
    return value != NULL;
}

static void place(struct processes *processes, struct process *process,
                  const struct process *parent,
                  const struct strings *environment,
                  const struct cgroup_job *cgroup)
{
    struct variables variables = strings_as_variables(environment);
    const struct placement *inherited = parent ? &parent->placement : NULL;

    /* A process stays in its job when it runs another program. */
    if (process->placement.knows_attempt)
        inherited = &process->placement;
    process->placement =
        placement_find(process->uid, &variables, cgroup, inherited);
    process->opted_out |=
        is_set(strings_variable(environment, "JOBPULSE_NO_ACTIONS"));
    processes->changed |= process->placement.job.scheduler != SCHEDULER_NONE;
    if (!is_at_top(process, parent))
        return;
    profile_destroy(process->profile);
    process->profile =
        profile_read(process->pid, process->uid,
                     process->placement.job.scheduler, environment);
}

static void leave_job(struct processes *processes, struct process *process)
{
    processes->changed |= process->placement.job.scheduler != SCHEDULER_NONE;
    process->placement = (struct placement){0};
}

static bool read_uid(pid_t pid, uid_t *uid)
{
    struct proc_status status;
    int dir = procfs_open(pid);
    bool known = dir >= 0 && procfs_status(dir, &status) == 0;

    if (dir >= 0)
        close(dir);
    if (known)
        *uid = status.uid;
    return known;
}

/* PBS moves a process into the job's cgroup after it has started. */
static bool was_adopted(const struct process *process)
{
    struct cgroup_job cgroup;

    return process->placement.job.scheduler && !process->placement.contained &&
           read_cgroup(process->pid, &cgroup);
}

bool examine_is_needed(struct processes *processes, struct process *process)
{
    struct proc_stat stat;
    uid_t uid;

    if (procfs_stat_of(process->pid, &stat) < 0 ||
        stat.start_ticks != process->stat.start_ticks)
        return false;
    /* Zombies and the kernel's threads have no memory. */
    if (procfs_exited(&stat) || !stat.mapped_bytes) {
        if (procfs_exited(&stat) && !process->is_member)
            leave_job(processes, process);
        process->due_ms = INT64_MAX;
        return false;
    }
    if ((process->examined && stat.image == process->stat.image &&
         !was_adopted(process)) ||
        !read_uid(process->pid, &uid))
        return false;
    if (uid != process->uid) {
        leave_job(processes, process);
        processes->changed |= process->is_member;
        process->uid = uid;
    }
    stat.parent = process->stat.parent;
    process->stat = stat;
    process->examined = false;
    return true;
}

/* `jobpulse hook` has the variables of the job that it tells of. */
static bool may_be_hook(const struct process *process)
{
    return process->uid == 0 && strcmp(process->stat.name, "jobpulse") == 0;
}

static void conclude(struct processes *processes, struct process *process,
                     const struct strings *environment,
                     const struct cgroup_job *cgroup, bool with_job)
{
    const struct process *parent =
        processes_find(processes, process->stat.parent);

    if (with_job && parent && parent->uid != process->uid)
        parent = NULL;
    identify(processes, process, parent, environment);
    if (with_job && !may_be_hook(process))
        place(processes, process, parent, environment, cgroup);
}

void examine_with(struct processes *processes, struct process *process,
                  const struct strings *environment, bool with_job)
{
    struct cgroup_job cgroup;
    bool held = with_job && read_cgroup(process->pid, &cgroup);

    conclude(processes, process, environment, held ? &cgroup : NULL, with_job);
}

int examine(struct processes *processes, struct process *process, bool with_job)
{
    struct strings environment;
    struct cgroup_job cgroup;
    struct proc_stat stat;
    bool held;

    if (strings_read(process->pid, "environ", &environment) < 0 &&
        errno == ETIMEDOUT)
        return -1;
    held = with_job && read_cgroup(process->pid, &cgroup);
    /* After an exec in between, the name and the uid may be outdated. After an
     * exit the process shows no cgroup, and would make a job of its own. */
    if (procfs_stat_of(process->pid, &stat) == 0 &&
        stat.image == process->stat.image) {
        /* The environment is empty for a moment during exec. */
        process->examined = environment.size > 0;
        conclude(processes, process, &environment, held ? &cgroup : NULL,
                 with_job);
    }
    free(environment.bytes);
    return 0;
}
