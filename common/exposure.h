/* exposure.h - whether another user can replace a program. May block on a file
 * system. */
#ifndef COMMON_EXPOSURE_H
#define COMMON_EXPOSURE_H

#include <sys/types.h>

#include "common/base/arena.h"

/* The first part of path, from the end, that is missing or that others than
 * root and owner can change; NULL if there is none. path must be as realpath()
 * gives it. */
const char *exposure_find(const char *path, uid_t owner, struct arena *arena);

#endif
