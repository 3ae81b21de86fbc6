/* freezer.h - whether a scheduler has suspended a process through its cgroup.
 * A frozen process shows as sleeping, or as blocked in the kernel. */
#ifndef AGENT_FREEZER_H
#define AGENT_FREEZER_H

#include <stdbool.h>

/* dir is a descriptor of /proc/PID. Knows cgroup v1 and v2. */
bool freezer_holds(int dir);

#endif
