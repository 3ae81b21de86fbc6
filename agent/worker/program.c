#include "agent/worker/program.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

#define SELF "/proc/self/exe"

static int open_sibling(void)
{
    char self[PATH_MAX] = "";
    char *path;
    int fd;

    if (readlink(SELF, self, sizeof(self) - 1) < 0)
        return -1;
    path = xasprintf("%.*sjobpulse-worker", (int)(text_basename(self) - self),
                     self);
    fd = access(path, X_OK) == 0 ? open(path, O_PATH | O_CLOEXEC) : -1;
    free(path);
    return fd;
}

const char *worker_program(void)
{
    static char path[32];
    int fd;

    if (*path)
        return path;
    fd = open_sibling();
    if (fd < 0)
        snprintf(path, sizeof(path), SELF);
    else
        snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    return path;
}
