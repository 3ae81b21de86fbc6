/* trust.h - finds a program that no other user can have put there. May block
 * on a file system, so it is for a worker. */
#ifndef AGENT_TRUST_H
#define AGENT_TRUST_H

#include "common/base/arena.h"
#include "common/base/error.h"

/* name is an absolute path, or is looked for in the absolute directories of
 * search, which is written as PATH is. Returns a path without symbolic links
 * that only root and the caller can change. Else NULL, with errno ENOENT if
 * there is no such program. */
const char *trust_find(const char *name, const char *search,
                       struct arena *arena, struct error *err);

/* This process's PATH, or the usual one. */
const char *trust_own_search(void);

#endif
