/* policy.h - whether to act on an incident. Pure functions of facts and a time;
 * docs/actions.md has the rules. Each returns NULL to act, or else why not. */
#ifndef DAEMON_ACTIONS_POLICY_H
#define DAEMON_ACTIONS_POLICY_H

#include <jansson.h>

#include "common/config/config.h"
#include "daemon/detect/survey.h"

struct situation {
    const json_t *job;      /* as in a report */
    const json_t *incident; /* open */
    struct survey survey;   /* of the incident's world, as of now */
    int64_t since_ms;       /* when the grace period began */
    bool others_run;        /* another world of the job is not hung */
    bool superseded;        /* a later attempt of the job has begun */
};

/* What the audit trail and the store say. */
struct precedents {
    bool stored; /* the incident, as open and confirmed, with stacks */
    bool superseded;
    int64_t of_attempt; /* actions so far */
    int64_t of_job;
    int64_t of_hour;
};

struct limits {
    double per_job;
    double per_hour;
};

/* Whether it is a confirmed hang, of a kind that action.kinds could list. */
bool policy_concerns(const json_t *incident);

/* Whether fresh reports from all nodes show the world of incident, which may be
 * NULL, as hung in that way. */
const char *policy_judge_world(const struct config *config,
                               const json_t *incident,
                               const struct survey *survey);

const char *policy_judge(const struct config *config,
                         const struct situation *situation);

const char *policy_judge_precedents(const struct precedents *precedents,
                                    const struct limits *limits);

#endif
