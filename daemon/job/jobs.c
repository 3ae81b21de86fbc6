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

        job_destroy(entry->job);
        free(entry->key);
        free(entry);
        entry = next;
    }
    free(jobs);
}

static char *key_text(const Pb__JobKey *key)
{
    return xasprintf("%u %u %s", key->uid, key->attempt, key->id);
}

static struct entry *find(const struct jobs *jobs, const Pb__JobKey *key)
{
    char *text = key_text(key);
    struct entry *entry;

    HASH_FIND_STR(jobs->entries, text, entry);
    free(text);
    return entry;
}

struct job *jobs_find(const struct jobs *jobs, const Pb__JobKey *key)
{
    const struct entry *entry = find(jobs, key);

    return entry ? entry->job : NULL;
}

size_t jobs_count(const struct jobs *jobs)
{
    return HASH_COUNT(jobs->entries);
}

void jobs_remove(struct jobs *jobs, struct job *job)
{
    struct entry *entry = find(jobs, job_key(job));

    HASH_DEL(jobs->entries, entry);
    job_destroy(job);
    free(entry->key);
    free(entry);
}

void jobs_each(const struct jobs *jobs,
               void (*visit)(void *owner, struct job *job), void *owner)
{
    for (struct entry *each = jobs->entries; each; each = each->hh.next)
        visit(owner, each->job);
}

void jobs_save(struct jobs *jobs)
{
    for (struct entry *each = jobs->entries; each; each = each->hh.next)
        job_save(each->job);
}

struct job *jobs_get(struct jobs *jobs, const Pb__JobKey *key)
{
    struct entry *entry = find(jobs, key);

    if (entry || HASH_COUNT(jobs->entries) >= JOBS_MAX)
        return entry ? entry->job : NULL;
    entry = xcalloc(1, sizeof(*entry));
    entry->key = key_text(key);
    entry->job = job_create(key, jobs->config, &jobs->actions);
    HASH_ADD_KEYPTR(hh, jobs->entries, entry->key, strlen(entry->key), entry);
    return entry->job;
}

void jobs_tick(struct jobs *jobs, int64_t now_ms)
{
    for (struct entry *each = jobs->entries; each; each = each->hh.next)
        job_tick(each->job, now_ms);
}
