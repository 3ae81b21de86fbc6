#include "daemon/job/jobs.h"

#include <stdlib.h>
#include <uthash.h>

struct entry {
    char *key;
    struct job *job;
    UT_hash_handle hh;
};

struct jobs {
    const struct config *config;
    struct job_actions actions;
    struct entry *entries;
};

struct jobs *jobs_create(const struct config *config,
                         const struct job_actions *actions)
{
    struct jobs *jobs = xcalloc(1, sizeof(*jobs));

    jobs->config = config;
    jobs->actions = *actions;
    return jobs;
}

void jobs_destroy(struct jobs *jobs)
{
    struct entry *entry;

    if (!jobs)
        return;
    entry = jobs->entries;
    HASH_CLEAR(hh, jobs->entries);
    while (entry) {
        struct entry *next = entry->hh.next;

        job_finish(entry->job);
        job_destroy(entry->job);
        free(entry->key);
        free(entry);
        entry = next;
    }
    free(jobs);
}

struct job *jobs_get(struct jobs *jobs, const Pb__JobKey *key)
{
    char *text = xasprintf("%u %u %s", key->uid, key->attempt, key->id);
    struct entry *entry;

    HASH_FIND_STR(jobs->entries, text, entry);
    if (entry || HASH_COUNT(jobs->entries) >= JOBS_MAX) {
        free(text);
        return entry ? entry->job : NULL;
    }
    entry = xcalloc(1, sizeof(*entry));
    entry->key = text;
    entry->job = job_create(key, jobs->config, &jobs->actions);
    HASH_ADD_KEYPTR(hh, jobs->entries, text, strlen(text), entry);
    return entry->job;
}

void jobs_tick(struct jobs *jobs, int64_t now_ms)
{
    for (struct entry *each = jobs->entries; each; each = each->hh.next)
        job_tick(each->job, now_ms);
}
