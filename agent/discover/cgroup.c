#include "agent/discover/cgroup.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/text.h"

/* Each pattern ends with the job's own directory, whose name is prefix, the id,
 * and perhaps one of the characters in stop with more after it. */
static const struct layout {
    enum scheduler scheduler;
    const char *pattern;
    const char *prefix;
    const char *stop;
} layouts[] = {
    {SCHEDULER_SLURM, "*/slurm*/uid_[0-9]*/job_[0-9]*", "job_", ""},
    {SCHEDULER_SLURM, "*slurmstepd*.scope/job_[0-9]*", "job_", ""},
    {SCHEDULER_PBS, "*/pbs*.service/jobid/[0-9]*", "", ""},
    {SCHEDULER_PBS, "/torque/[0-9]*", "", ""},
    {SCHEDULER_LSF, "/lsf/*/job.[0-9]*", "job.", "."},
    {SCHEDULER_GRID_ENGINE, "/[AU]GE/[0-9]*.[0-9]*", "", ""},
};

static bool names_job(const char *path, struct cgroup_job *found)
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        const struct layout *layout = &layouts[i];
        const char *id = text_basename(path);
        const char *user = strstr(path, "/uid_");

        if (!text_starts_with(id, layout->prefix) ||
            fnmatch(layout->pattern, path, 0) != 0)
            continue;
        id += strlen(layout->prefix);
        *found = (struct cgroup_job){.job.scheduler = layout->scheduler};
        found->uid = user ? (uid_t)strtoul(user + strlen("/uid_"), NULL, 10)
                          : CGROUP_ANY_UID;
        snprintf(found->job.id, sizeof(found->job.id), "%.*s",
                 (int)strcspn(id, layout->stop), id);
        return scheduler_is_id(found->job.id);
    }
    return false;
}

/* Cuts path after the outermost directory that names a job, if one does. */
static bool cut_at_job(char *path, struct cgroup_job *found)
{
    for (char *end = path; *end;) {
        char next;

        end = strchrnul(end + 1, '/');
        next = *end;
        *end = '\0';
        if (names_job(path, found))
            return true;
        *end = next;
    }
    return false;
}

static bool is_made_by_root(const char *mount, const char *hierarchy,
                            const char *path)
{
    char *full = xasprintf("%s/%s%s", mount, hierarchy, path);
    const char *top = full + strlen(full) - strlen(path);
    struct stat status;
    bool trusted = true;

    for (char *end = full + strlen(full); trusted && end >= top;
         end = strrchr(full, '/')) {
        *end = '\0';
        trusted = stat(full, &status) == 0 && status.st_uid == 0 &&
                  !(status.st_mode & (S_IWGRP | S_IWOTH));
    }
    free(full);
    return trusted;
}

/* line is "NUMBER:CONTROLLERS:PATH". */
static bool line_shows_job(char *line, const char *mount,
                           struct cgroup_job *found)
{
    char *hierarchy = strchr(line, ':');
    char *path = hierarchy ? strchr(++hierarchy, ':') : NULL;

    if (!path)
        return false;
    *path++ = '\0';
    /* Dots lead out of our own cgroup namespace. */
    if (*path != '/' || text_starts_with(path, "/..") ||
        !cut_at_job(path, found))
        return false;
    if (text_starts_with(hierarchy, "name="))
        hierarchy += strlen("name=");
    return is_made_by_root(mount, hierarchy, path) ||
           (!*hierarchy && is_made_by_root(mount, "unified", path));
}

bool cgroup_find_job(const char *groups, const char *mount,
                     struct cgroup_job *found)
{
    char *copy = xstrdup(groups);
    bool shown = false;

    /* A last line without its end was cut short, perhaps within an id. */
    for (char *line = copy, *end; !shown && (end = strchr(line, '\n'));
         line = end + 1) {
        *end = '\0';
        shown = line_shows_job(line, mount, found);
    }
    free(copy);
    return shown;
}
