/* policy.h - which incidents --on-hang acts on. */
#ifndef CLI_RUN_POLICY_H
#define CLI_RUN_POLICY_H

#include <jansson.h>
#include <stdbool.h>

enum on_hang {
    ON_HANG_REPORT,
    ON_HANG_KILL,
    ON_HANG_KILL_SUSPECTED
};

/* Reads the option's value. */
bool policy_parse(const char *text, enum on_hang *policy);

/* Whether the job is to be ended for an open incident. */
bool policy_kills(enum on_hang policy, const json_t *incident);

#endif
