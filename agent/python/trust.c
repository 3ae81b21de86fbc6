#include "agent/python/trust.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/exposure.h"

/* NULL unless path leads to a file that the caller can run. */
static const char *resolve(const char *path, struct arena *arena)
{
    char *real = *path == '/' ? arena_take(arena, realpath(path, NULL)) : NULL;
    struct stat status;

    return real && stat(real, &status) == 0 && S_ISREG(status.st_mode) &&
                   access(real, X_OK) == 0
               ? real
               : NULL;
}

const char *trust_find(const char *name, const char *search,
                       struct arena *arena, struct error *err)
{
    char *rest = strchr(name, '/') ? NULL : arena_strdup(arena, search);
    const char *path = resolve(name, arena);
    const char *exposed;

    while (!path && rest) {
        const char *directory = strsep(&rest, ":");

        if (*directory)
            path =
                resolve(arena_printf(arena, "%s/%s", directory, name), arena);
    }
    if (!path) {
        error_set(err, "there is no program %s", name);
        errno = ENOENT;
        return NULL;
    }
    exposed = exposure_find(path, geteuid(), arena);
    if (!exposed)
        return path;
    error_set(err, "%s is not run, as another user can write to %s",
              text_basename(name), exposed);
    errno = EPERM;
    return NULL;
}

const char *trust_own_search(void)
{
    const char *search = getenv("PATH");

    return search ? search : "/usr/local/bin:/usr/bin";
}
