/* corpses.h - killed workers, which a sick file system may keep alive for long.
 * The list is shared, so that any owner reaps those of owners that are gone.
 * Any thread may call. */
#ifndef AGENT_CORPSES_H
#define AGENT_CORPSES_H

#include <stddef.h>
#include <sys/types.h>

void corpses_add(pid_t pid, const void *owner);

/* Reaps all that have ended. Returns how many of owner's are left. */
size_t corpses_reap(const void *owner);

/* Before owner is freed, lest another at its address be charged for them. */
void corpses_disown(const void *owner);

#endif
