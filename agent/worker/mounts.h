/* mounts.h - which file system holds a path. It asks the mount table, because
 * statfs() blocks on a server that does not answer. */
#ifndef AGENT_MOUNTS_H
#define AGENT_MOUNTS_H

#include <stdint.h>

#include "common/base/arena.h"

struct mount {
    char *point;
    char *type;   /* such as "lustre" */
    char *source; /* a device or a server */
    uint64_t device;
};

/* proc is the /proc directory of the process in whose view path is absolute and
 * free of links. The texts are NULL if no mount is found. */
struct mount mounts_find(int proc, const char *path, struct arena *arena);

/* Its type alone, or NULL. */
char *mounts_type(int proc, const char *path, struct arena *arena);

#endif
