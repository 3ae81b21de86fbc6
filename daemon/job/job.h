/* job.h - one attempt of a job: its worlds, incidents and notices. Event-loop
 * thread only. */
#ifndef DAEMON_JOB_H
#define DAEMON_JOB_H

#include <jansson.h>

#include "common/config/config.h"
#include "wire.pb-c.h"

/* Past this, a job's further worlds go unwatched. */
#define JOB_MAX_LIVE_WORLDS 1000

struct job;

/* Only ask is called before job_start(). */
struct job_actions {
    void (*ask)(void *owner, const char *node, const Pb__Round *round);
    /* A Notice, IncidentChange or JobReport for the job's client. */
    void (*tell)(void *owner, const ProtobufCMessage *message);
    /* A report, whole or in part, for store_put(). It changes after the call.
     */
    void (*record)(void *owner, const json_t *report);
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

void job_report(struct job *job, const char *node, const Pb__Report *report,
                int64_t now_ms);
void job_tick(struct job *job, int64_t now_ms);

/* Tells the job's owner, unless they have been told the same. */
void job_notice(struct job *job, const char *text);

/* Stores what the job's owner has been told already. */
void job_keep_notice(struct job *job, const char *text);

/* From now on no incident opens, updates or resolves. */
void job_freeze(struct job *job);

/* Notes the time and the outcome. Reports still count until job_finish(). */
void job_end(struct job *job, const Pb__JobEnd *end);

/* Stops watching and records the whole report, once. Without job_end() the end
 * is unknown. */
void job_finish(struct job *job);

/* Tells the whole report. */
void job_tell_report(struct job *job);

#endif
