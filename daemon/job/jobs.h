/* jobs.h - all jobs, by key. Event-loop thread only. */
#ifndef DAEMON_JOBS_H
#define DAEMON_JOBS_H

#include "daemon/job/job.h"

#define JOBS_MAX 100000

struct jobs;

/* Each job gets config, which must outlive the table, and actions. */
struct jobs *jobs_create(const struct config *config,
                         const struct job_actions *actions);

/* Accepts NULL. */
void jobs_destroy(struct jobs *jobs);

/* Finds the job or adds it. Returns NULL if the table is full. */
struct job *jobs_get(struct jobs *jobs, const Pb__JobKey *key);

size_t jobs_count(const struct jobs *jobs);

/* NULL if there is no such job. */
struct job *jobs_find(const struct jobs *jobs, const Pb__JobKey *key);

/* Destroys job. */
void jobs_remove(struct jobs *jobs, struct job *job);

/* visit may not add or remove jobs. */
void jobs_each(const struct jobs *jobs,
               void (*visit)(void *owner, struct job *job), void *owner);

void jobs_save(struct jobs *jobs);
void jobs_tick(struct jobs *jobs, int64_t now_ms);

#endif
