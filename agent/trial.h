/* trial.h - --self-test: tries the agent's means on children of its own. */
#ifndef AGENT_TRIAL_H
#define AGENT_TRIAL_H

#include <jansson.h>

#include "common/config/config.h"

/* Adds a member for each means: null if it works, or else why it does not.
 * Call it while the program has one thread. It may block on a file system. */
void trial_run(const struct config *config, json_t *outcomes);

#endif
