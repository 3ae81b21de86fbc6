#include "agent/python/trust.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/base/text.h"

/* Conda, and a umask of 002, let the group write. That is harmless if the group
 * is root's, or is the caller's alone. */
static bool is_private_group(gid_t gid)
{
    const struct passwd *user;
    const struct group *group;

    if (gid == 0)
        return true;
    user = getpwuid(geteuid());
    group = getgrgid(gid);
    return user && group && user->pw_gid == gid && !group->gr_mem[0] &&
           text_equal(user->pw_name, group->gr_name);
}

static bool is_guarded(const char *path)
{
    struct stat status;

    if (lstat(path, &status) < 0 ||
        (status.st_uid != 0 && status.st_uid != geteuid()))
        return false;
    /* There, only an entry's owner can replace it. */
    if (S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX))
        return true;
    if (status.st_mode & S_IWOTH)
        return false;
    /* With an access list, the group's bits also stand for other users. */
    return !(status.st_mode & S_IWGRP) ||
           (is_private_group(status.st_gid) &&
            getxattr(path, "system.posix_acl_access", NULL, 0) < 0);
}

/* The first part of path, from the end, that another user can change. */
static const char *find_exposed(const char *path, struct arena *arena)
{
    char *part = arena_strdup(arena, path);

    while (*part) {
        if (!is_guarded(part))
            return part;
        *strrchr(part, '/') = '\0';
    }
    return NULL;
}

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
    exposed = find_exposed(path, arena);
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
