/* hookfile.h - hooks' messages as files in the folder "jobs" of an agent's
 * spool: the prologs of running jobs, and what hooks left for an agent that was
 * down. The folder is used only if nobody but root can write to it. */
#ifndef COMMON_HOOKFILE_H
#define COMMON_HOOKFILE_H

#include "common/base/arena.h"
#include "common/base/error.h"
#include "wire.pb-c.h"

#define HOOKFILE_MAX_FILES 4096

/* Replaces the file for the same job and hook. Returns 0 or -1. */
int hookfile_write(const char *spool, const Pb__Hook *hook, struct error *err);

void hookfile_remove(const char *spool, const Pb__Hook *hook);

/* All of them, oldest first. Sets *count. Removes damaged files, and those from
 * before the node last booted. */
Pb__Hook **hookfile_read_all(const char *spool, size_t *count,
                             struct arena *arena);

#endif
