/* publish.h - what a job records and tells, and when. For job.c alone, with
 * which it shares the job's members. Nothing goes out before job_start(). */
#ifndef DAEMON_PUBLISH_H
#define DAEMON_PUBLISH_H

#include <uthash.h>

#include "daemon/activity/album.h"
#include "daemon/job/checkpoints.h"
#include "daemon/job/document.h"
#include "daemon/job/job.h"

struct live_world {
    struct world *world;
    struct tracker *tracker; /* the album's; NULL until that has room */
    UT_hash_handle hh;
};

struct job {
    struct arena *arena;
    Pb__JobKey *key;
    const struct config *config;
    struct job_actions actions;
    struct live_world *worlds; /* a hash table by name */
    struct document document;
    struct checkpoints *checkpoints;
    struct album *album;
    int64_t save_ms; /* when to record what is new; 0 if nothing is */
    bool started;
    bool frozen;
    bool last_world_killed;
    bool finished;
    bool reopened;
};

/* Both record the whole report. */
void publish_report(struct job *job);
void publish_with_activity(struct job *job);

/* Has a later publish_tick() record it. */
void publish_soon(struct job *job);
void publish_tick(struct job *job, int64_t now_ms);

/* Tells and records a change. An incident that opens gets its id here. */
void publish_change(struct job *job, Pb__Change change, json_t *incident);

#endif
