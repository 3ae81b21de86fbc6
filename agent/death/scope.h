/* scope.h - which processes the kernel is asked to tell of. */
#ifndef AGENT_DEATH_SCOPE_H
#define AGENT_DEATH_SCOPE_H

#include <stdbool.h>

/* Whether the agent has a pid namespace other than the machine's. */
bool scope_is_contained(void);

/* Opens the top of the visible cgroup tree that perf events can be limited to,
 * which in a container is the container's. Returns -1 if there is none. */
int scope_open_cgroup(void);

#endif
