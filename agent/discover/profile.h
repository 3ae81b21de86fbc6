/* profile.h - what a process at the top of a job tells of that job. */
#ifndef AGENT_PROFILE_H
#define AGENT_PROFILE_H

#include "agent/discover/strings.h"
#include "agent/worker/spawn.h"
#include "common/scheduler.h"

struct profile {
    struct arena *arena;             /* holds the profile itself */
    Pb__JobFacts *facts;             /* but for the key; output is a path */
    struct credentials *credentials; /* NULL if they could not be read */
};

/* May wait for a stuck read, up to a deadline. The caller owns the result. */
struct profile *profile_read(pid_t pid, uid_t uid, enum scheduler scheduler,
                             const struct strings *environment);

/* The caller owns the result. NULL gives NULL. */
struct profile *profile_copy(const struct profile *profile);

/* Accepts NULL. */
void profile_destroy(struct profile *profile);

#endif
