#include "daemon/actions/actions.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uthash.h>

#include "common/base/clock.h"
#include "common/report/field.h"
#include "daemon/actions/audit.h"
#include "daemon/actions/hearing.h"
#include "daemon/actions/policy.h"
#include "daemon/actions/runner.h"
#include "daemon/job/document.h"
#include "daemon/job/jobkey.h"
#include "daemon/job/world.h"

enum {
    SWEEP_MS = 250,
    /* Between two skips of one incident, and after the store has failed. */
    REST_MS = 5000,
    DRAIN_MS = 3000,
};

/* A confirmed hang, for as long as it is open or something is under way. */
struct hang_case {
    struct actions *actions;
    struct charge charge;
    json_t *entry;    /* for the audit trail */
    int64_t seen_ms;  /* the latest sweep that found it open */
    int64_t noted_ms; /* when the store last answered */
    struct runner *runner;
    bool noted;    /* the store has been given an entry */
    bool storing;  /* and has yet to answer */
    bool failed;   /* or could not write it */
    bool finished; /* entry has the command's outcome */
    bool settled;
    UT_hash_handle hh;
};

struct actions {
    struct service *service;
    struct hang_case *cases;
    int64_t swept_ms;
};

static json_t *decide(const struct hang_case *hang, struct error *why)
{
    const struct service *service = hang->actions->service;

    return hearing_hold(service->jobs, service->config, &hang->charge, why);
}

static void set_outcome(struct hang_case *hang, const char *outcome,
                        const char *reason)
{
    char now[CLOCK_TEXT_SIZE];

    json_object_set_new(hang->entry, "time",
                        json_string(clock_format(clock_wall_ms(), now)));
    json_object_set_new(hang->entry, "outcome", json_string(outcome));
    json_object_set_new(hang->entry, "reason", json_pack("s?", reason));
}

static void on_stored(void *owner, const json_t *result, const char *failure);

static void store(struct hang_case *hang, recorder_task_fn *task)
{
    const struct service *service = hang->actions->service;
    json_t *argument =
        xcheck(json_pack("{sO sf sf}", "entry", hang->entry, "per_job",
                         service->config->action.max_per_job, "per_hour",
                         service->config->action.max_per_hour));

    hang->noted = hang->storing = true;
    recorder_do(service->recorder, task, argument, on_stored, hang);
    json_decref(argument);
}

/* The disk may have taken long, so the facts and settings are read again. */
static void launch(struct hang_case *hang)
{
    const struct action_config *config =
        &hang->actions->service->config->action;
    struct error why = {"the settings or the diagnosis changed meanwhile"};
    json_t *command = decide(hang, &why);

    if (command && !config->dry_run &&
        json_equal(command, json_object_get(hang->entry, "command"))) {
        hang->runner = runner_start(command, config->timeout_ms);
    } else {
        set_outcome(hang, "skipped", why.text);
        hang->finished = true;
        store(hang, audit_finish);
    }
    json_decref(command);
}

static void announce(const struct hang_case *hang, const json_t *entry)
{
    struct job *job =
        jobs_find(hang->actions->service->jobs, &hang->charge.key);
    const char *reason = field_raw(entry, "reason");

    log_warning("job %s: action %s%s%s", hang->charge.key.id,
                field_raw(entry, "outcome"), reason ? ": " : "",
                reason ? reason : "");
    if (!job)
        return;
    job_put_action(job, audit_public_part(entry));
    service_tell_owner(hang->actions->service, job);
}

static void on_stored(void *owner, const json_t *result, const char *failure)
{
    const json_t *entry = json_object_get(result, "entry");
    struct hang_case *hang = owner;

    hang->storing = false;
    hang->failed = !result;
    hang->noted_ms = clock_now_ms();
    if (!result) {
        log_error("job %s: writing the audit trail: %s", hang->charge.key.id,
                  failure);
        return;
    }
    hang->settled = field_flag(result, "settled");
    announce(hang, entry);
    if (field_flag(result, "won") && field_is(entry, "outcome", "started"))
        launch(hang);
}

static void skip(struct hang_case *hang, const char *reason)
{
    if (!hang->failed && field_is(hang->entry, "reason", reason))
        return;
    set_outcome(hang, "skipped", reason);
    json_object_set_new(hang->entry, "command", json_null());
    store(hang, audit_note);
}

static void pursue(struct hang_case *hang, int64_t now_ms)
{
    const struct config *config = hang->actions->service->config;
    int64_t overdue_ms =
        now_ms - hang->charge.since_ms - config->action.grace_ms;
    struct error why;
    json_t *command = overdue_ms >= 0 ? decide(hang, &why) : NULL;

    if (command) {
        set_outcome(hang, config->action.dry_run ? "dry_run" : "started", NULL);
        json_object_set_new(hang->entry, "command", command);
        store(hang, audit_claim);
    } else if (overdue_ms >= config->detect.stale_after_ms &&
               now_ms - hang->noted_ms >= REST_MS) {
        /* By now each node has had time to report. */
        skip(hang, why.text);
    }
}

static void collect(struct hang_case *hang)
{
    json_t *result = hang->runner ? runner_result(hang->runner) : NULL;
    json_t *copy;

    if (!result)
        return;
    /* The runner's thread may be the one that frees the original. */
    copy = xcheck(json_deep_copy(result));
    json_object_update(hang->entry, copy);
    json_decref(copy);
    runner_destroy(hang->runner);
    hang->runner = NULL;
    hang->finished = true;
    store(hang, audit_finish);
}

static void free_case(struct hang_case *hang)
{
    runner_destroy(hang->runner);
    json_decref(hang->entry);
    free(hang->charge.key.id);
    free(hang);
}

/* Returns false once there is nothing more to do. */
static bool advance(struct hang_case *hang, int64_t now_ms)
{
    struct error why;

    collect(hang);
    if (hang->storing || hang->runner ||
        (hang->failed && now_ms - hang->noted_ms < REST_MS))
        return true;
    if (hang->failed && hang->finished) {
        store(hang, audit_finish);
    } else if (hang->seen_ms == now_ms) {
        if (!hang->settled)
            pursue(hang, now_ms);
    } else if (!hang->noted) {
        json_t *command = decide(hang, &why);

        if (!command)
            skip(hang, why.text);
        json_decref(command);
    } else {
        return false;
    }
    return true;
}

static struct hang_case *open_case(struct actions *actions,
                                   const struct job *job, json_int_t id)
{
    struct hang_case *hang = xcalloc(1, sizeof(*hang));
    const json_t *facts = job_document(job)->job;

    hang->actions = actions;
    hang->charge.incident = id;
    hang->charge.key = jobkey_copy(job_key(job));
    hang->charge.since_ms = actions->swept_ms;
    hang->noted_ms = LONG_AGO;
    hang->entry = xcheck(json_pack(
        "{sn sI ss ss sI sI ss? sn sn sn sn sn sn s[]}", "time", "incident", id,
        "cluster", field_raw(facts, "cluster"), "job", hang->charge.key.id,
        "attempt", (json_int_t)hang->charge.key.attempt, "uid",
        (json_int_t)hang->charge.key.uid, "user", field_raw(facts, "user"),
        "kind", "outcome", "reason", "exit_code", "signal", "command",
        "output"));
    HASH_ADD(hh, actions->cases, charge.incident, sizeof(hang->charge.incident),
             hang);
    return hang;
}

struct sweep {
    struct actions *actions;
    const struct job *job;
};

static void sweep_world(void *owner, struct world *world)
{
    const json_t *incident = world_incident(world);
    json_int_t id = json_integer_value(json_object_get(incident, "id"));
    const struct sweep *sweep = owner;
    struct actions *actions = sweep->actions;
    struct hang_case *hang;

    if (!policy_concerns(incident))
        return;
    HASH_FIND(hh, actions->cases, &id, sizeof(id), hang);
    if (!hang)
        hang = open_case(actions, sweep->job, id);
    hang->seen_ms = actions->swept_ms;
    /* Another diagnosis is another warning to the job's owner. */
    if (!hang->settled &&
        !field_is(hang->entry, "kind", field_raw(incident, "kind"))) {
        json_object_set_new(hang->entry, "kind",
                            json_string(field_raw(incident, "kind")));
        hang->charge.since_ms = actions->swept_ms;
    }
}

static void sweep_job(void *actions, struct job *job)
{
    job_each_world(job, sweep_world, &(struct sweep){actions, job});
}

void actions_tick(struct actions *actions, int64_t now_ms)
{
    struct hang_case *hang;
    struct hang_case *next;

    if (now_ms - actions->swept_ms < SWEEP_MS)
        return;
    actions->swept_ms = now_ms;
    if (actions->service->config->action.command)
        jobs_each(actions->service->jobs, sweep_job, actions);
    HASH_ITER (hh, actions->cases, hang, next) {
        if (!advance(hang, now_ms)) {
            HASH_DEL(actions->cases, hang);
            free_case(hang);
        }
    }
}

struct actions *actions_create(struct service *service)
{
    struct actions *actions = xcalloc(1, sizeof(*actions));

    actions->service = service;
    return actions;
}

void actions_drain(struct actions *actions)
{
    int64_t deadline_ms = clock_now_ms() + DRAIN_MS;

    for (struct hang_case *hang = actions->cases; hang; hang = hang->hh.next) {
        while (hang->runner && !runner_result(hang->runner) &&
               clock_now_ms() < deadline_ms)
            usleep(10000);
        collect(hang);
    }
}

void actions_destroy(struct actions *actions)
{
    struct hang_case *hang = actions ? actions->cases : NULL;

    if (actions)
        HASH_CLEAR(hh, actions->cases);
    while (hang) {
        struct hang_case *next = hang->hh.next;

        free_case(hang);
        hang = next;
    }
    free(actions);
}

void actions_answer_audit(struct query *query)
{
    query_hand_to_store(query, audit_list);
}
