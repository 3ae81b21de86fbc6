#include "daemon/actions/policy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/config/keys.h"
#include "common/report/field.h"

static const char superseded[] = "a later attempt of the job has begun";

bool policy_concerns(const json_t *incident)
{
    if (!field_is(incident, "certainty", "confirmed") ||
        field_raw(incident, "resolved"))
        return false;
    for (const char *const *kind = key_action_kinds; *kind; kind++) {
        if (field_is(incident, "kind", *kind))
            return true;
    }
    return false;
}

static bool is_listed(const struct action_config *config,
                      const json_t *incident)
{
    return policy_concerns(incident) &&
           text_matches(config->kinds, ",", field_raw(incident, "kind"));
}

static bool is_set(const char *text)
{
    return text && *text;
}

static const char *judge_owner(const char *excluded, const json_t *job)
{
    const char *user = field_raw(job, "user");
    char uid[24];

    if (!is_set(excluded))
        return NULL;
    snprintf(uid, sizeof(uid), "%" JSON_INTEGER_FORMAT,
             json_integer_value(json_object_get(job, "uid")));
    if (text_matches(excluded, ",", user) || text_matches(excluded, ",", uid))
        return "the job's owner is in action.exclude_users";
    if (!is_set(user) || text_equal(user, uid))
        return "the name of the job's owner is unknown, and some are excluded";
    return NULL;
}

static const char *judge_job(const struct action_config *config,
                             const json_t *job)
{
    const char *partition = field_raw(job, "partition");

    if (field_raw(job, "ended"))
        return "the job has ended";
    if (!field_flag(job, "vouched"))
        return "the scheduler has not vouched for the job";
    if (field_flag(job, "opted_out"))
        return "the job has opted out";
    if (is_set(config->exclude_partitions) &&
        (!is_set(partition) || strchr(partition, ',')))
        return "the job's partition is unknown, and some are excluded";
    if (text_matches(config->exclude_partitions, ",", partition))
        return "the job's partition is in action.exclude_partitions";
    return judge_owner(config->exclude_users, job);
}

static bool shows_hang(const struct detect_config *config,
                       const json_t *incident, const struct survey *survey)
{
    const unsigned doubtful =
        STATE_BIT(UNSEEN) | STATE_BIT(COMPUTING) | STATE_BIT(SLEEPING);

    if (field_is(incident, "kind", "io_stall"))
        return !survey->proc && !(survey->states & doubtful) &&
               survey->observed.io_ms >= config->io_after_ms;
    return survey->blocked &&
           survey->observed.blocked_ms >= config->blocked_after_ms;
}

const char *policy_judge_world(const struct config *config,
                               const json_t *incident,
                               const struct survey *survey)
{
    if (!is_listed(&config->action, incident))
        return "the incident's kind is not in action.kinds";
    if (survey->stale_nodes > 0)
        return "a node of the job does not report";
    if (survey->live_nodes == 0)
        return "the ranks have ended";
    if (survey->paused)
        return "the job is suspended, under a debugger or dumping core";
    /* These ages begin anew after a pause, and after an agent's restart. */
    if (!shows_hang(&config->detect, incident, survey) ||
        survey->observed.quiet_ms < config->action.grace_ms)
        return "the ranks have not been seen hung for long enough";
    return NULL;
}

const char *policy_judge(const struct config *config,
                         const struct situation *situation)
{
    const char *reason = config->action.command
                             ? judge_job(&config->action, situation->job)
                             : "action.command is not set";

    if (!reason)
        reason =
            policy_judge_world(config, situation->incident, &situation->survey);
    if (reason)
        return reason;
    if (situation->superseded)
        return superseded;
    if (situation->others_run)
        return "another parallel program of the job is not hung";
    if (situation->survey.oldest_ms <=
        situation->since_ms + config->action.grace_ms)
        return "not every node has reported since action.grace ended";
    return NULL;
}

const char *policy_judge_precedents(const struct precedents *precedents,
                                    const struct limits *limits)
{
    if (!precedents->stored)
        return "the incident is not stored with its stacks";
    if (precedents->superseded)
        return superseded;
    if (precedents->of_attempt > 0)
        return "this attempt of the job has been acted on already";
    if ((double)precedents->of_job + 1 > limits->per_job)
        return "the job has reached action.max_per_job";
    if ((double)precedents->of_hour + 1 > limits->per_hour)
        return "the cluster has reached action.max_per_hour";
    return NULL;
}
