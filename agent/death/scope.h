/* scope.h - which processes the kernel is asked to tell of. */
#ifndef AGENT_DEATH_SCOPE_H
#define AGENT_DEATH_SCOPE_H

#include <stdbool.h>

/* Whether the agent has a pid namespace other than the machine's. */
bool scope_is_contained(void);

/* Opens the container's cgroup, to limit perf events to. Returns -1 if it has
 * none of its own. */
int scope_open_cgroup(void);

#endif
