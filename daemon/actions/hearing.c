#include "daemon/actions/hearing.h"

#include "common/base/clock.h"
#include "common/config/template.h"
#include "common/report/field.h"
#include "daemon/actions/policy.h"
#include "daemon/job/document.h"
#include "daemon/job/world.h"

struct hearing {
    const struct config *config;
    json_int_t incident;
    int64_t now_ms;
    struct situation situation;
};

static void hear_world(void *owner, struct world *world)
{
    struct hearing *hearing = owner;
    const struct config *config = hearing->config;
    const json_t *incident = world_incident(world);
    struct survey survey = world_survey(world, hearing->now_ms);

    if (json_integer_value(json_object_get(incident, "id")) ==
        hearing->incident) {
        hearing->situation.incident = incident;
        hearing->situation.survey = survey;
    } else if (survey.live_nodes + survey.stale_nodes > 0 &&
               policy_judge_world(config, incident, &survey)) {
        hearing->situation.others_run = true;
    }
}

static json_t *fill_command(const char *template, const struct situation *seen,
                            struct error *why)
{
    json_t *nodes = json_object_get(seen->incident, "culprit_nodes");
    json_t *values = xcheck(json_pack(
        "{ss? ss? ss? sO? sO?}", "job", field_raw(seen->job, "id"), "user",
        field_raw(seen->job, "user"), "kind", field_raw(seen->incident, "kind"),
        "nodes", nodes, "node", json_array_size(nodes) == 1 ? nodes : NULL));
    json_t *command = template_fill(template, values, why);

    json_decref(values);
    return command;
}

json_t *hearing_hold(const struct jobs *jobs, const struct config *config,
                     const struct charge *charge, struct error *why)
{
    struct hearing hearing = {config,
                              charge->incident,
                              clock_now_ms(),
                              {.since_ms = charge->since_ms}};
    struct job *job = jobs_find(jobs, &charge->key);
    const char *reason = "the job has ended";
    Pb__JobKey next = charge->key;

    next.attempt++;
    if (job) {
        hearing.situation.job = job_document(job)->job;
        hearing.situation.superseded = jobs_find(jobs, &next) != NULL;
        job_each_world(job, hear_world, &hearing);
    }
    if (hearing.situation.incident)
        reason = policy_judge(config, &hearing.situation);
    else if (job && !job_has_ended(job))
        reason = "the hang was over before an action was due";
    if (!reason)
        return fill_command(config->action.command, &hearing.situation, why);
    error_set(why, "%s", reason);
    return NULL;
}
