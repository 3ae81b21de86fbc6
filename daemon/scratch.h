/* scratch.h - a private directory on local disk. Both calls may block. */
#ifndef DAEMON_SCRATCH_H
#define DAEMON_SCRATCH_H

#include "common/base/error.h"

/* Makes one in the first of $TMPDIR, /tmp, /var/tmp and /dev/shm that is
 * writable and not a network file system. The caller frees the path. Returns
 * NULL on failure. */
char *scratch_create(struct error *err);

/* Removes the directory and the files in it. Accepts NULL. */
void scratch_remove(const char *path);

#endif
