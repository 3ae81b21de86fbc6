/* job.h - one attempt of a job: its worlds, incidents and notices. Event-loop
 * thread only. */
#ifndef DAEMON_JOB_H
#define DAEMON_JOB_H

#include <jansson.h>

#include "common/config/config.h"
#include "daemon/job/document.h"

/* Past this, a job's further worlds go unwatched. */
#define JOB_MAX_LIVE_WORLDS 1000

#define JOB_NO_CHANGE ((Pb__Change)0)

struct job;
struct world;

/* Only ask is called before job_start(). */
struct job_actions {
    void (*ask)(void *owner, const char *node, const Pb__Round *round);
    /* A Notice, IncidentChange or JobReport for the job's client. NULL if
     * jobs have none. */
    void (*tell)(void *owner, const ProtobufCMessage *message);
    /* A report, whole or in part, for store_put(). It changes after the call.
     * Unless change is JOB_NO_CHANGE, it holds the one incident that changed.
     * It may have an "activity", which is for the store alone. */
    void (*record)(void *owner, const json_t *report, Pb__Change change);
    int64_t (*next_incident_id)(void *owner);
    void *owner;
};

/* config must outlive the job. */
struct job *job_create(const Pb__JobKey *key, const struct config *config,
                       const struct job_actions *actions);

/* Accepts NULL. */
void job_destroy(struct job *job);

/* Also tells and records what happened before it. A repeat is ignored. */
void job_start(struct job *job, const Pb__JobStart *start);

/* Adds what a node knows of a job that has started. */
void job_describe(struct job *job, const char *node, const Pb__JobStart *start);

/* Takes up what an earlier daemon stored of a new job, with its open incidents.
 * Keeps references into report, which may have the "activity" that was put. */
void job_restore(struct job *job, json_t *report, int64_t now_ms);

/* A job that has ended turns out to go on. Does nothing to another. */
void job_reopen(struct job *job);

/* The node's agent has no rank of the world. */
void job_world_left(struct job *job, const char *world, const char *node,
                    int64_t now_ms);

/* Whether the world has been watched to its end. */
bool job_is_done_with(const struct job *job, const char *world);

/* Whether that world is being watched. */
bool job_has_world(const struct job *job, const char *world);

const Pb__JobKey *job_key(const struct job *job);
bool job_has_ended(const struct job *job);

/* For reading. Its worlds may be out of date. */
const struct document *job_document(const struct job *job);

/* As document_caption(). */
const struct caption *job_caption(struct job *job);

/* Visits the worlds that are still watched. visit may only read them. */
void job_each_world(const struct job *job,
                    void (*visit)(void *owner, struct world *world),
                    void *owner);

/* Takes over an entry that the audit trail has stored, for the report. */
void job_put_action(struct job *job, json_t *entry);

/* The whole report as of now. The caller owns it, but must not change it. */
json_t *job_snapshot(struct job *job);

/* Its "activity" as in report.schema.json. The caller owns it. */
json_t *job_activity(struct job *job, int64_t now_ms);

/* Records the whole report and the activity, unless the job has finished. */
void job_save(struct job *job);

void job_report(struct job *job, const char *node, const Pb__Report *report,
                int64_t now_ms);
void job_tick(struct job *job, int64_t now_ms);

/* Tells the job's owner, unless they have been told the same. */
void job_notice(struct job *job, const char *text);

/* Stores what the job's owner has been told already. */
void job_keep_notice(struct job *job, const char *text);

/* From now on no hang opens, updates or resolves. */
void job_freeze(struct job *job);

/* Notes the time and the outcome. Reports still count until job_finish(). */
void job_end(struct job *job, const Pb__JobEnd *end);

/* Stops watching and records the whole report, once. Without job_end() the end
 * is unknown. */
void job_finish(struct job *job);

/* Tells the whole report. */
void job_tell_report(struct job *job);

#endif
