/* mounts.h - which file system holds a path. It asks the mount table, because
 * statfs() blocks on a server that does not answer. */
#ifndef AGENT_MOUNTS_H
#define AGENT_MOUNTS_H

#include "common/base/arena.h"

/* A type such as "lustre", or NULL. proc is the /proc directory of the process
 * in whose view path is absolute and free of links. */
char *mounts_type(int proc, const char *path, struct arena *arena);

#endif
