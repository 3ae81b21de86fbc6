#include "common/exposure.h"

#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "common/base/text.h"

/* Conda, and a umask of 002, let the group write. That is harmless if the group
 * is root's, or is the owner's alone. */
static bool is_private_group(gid_t gid, uid_t owner)
{
    const struct passwd *user;
    const struct group *group;

    if (gid == 0)
        return true;
    user = getpwuid(owner);
    group = getgrgid(gid);
    return user && group && user->pw_gid == gid && !group->gr_mem[0] &&
           text_equal(user->pw_name, group->gr_name);
}

static bool is_guarded(const char *path, uid_t owner)
{
    struct stat status;

    if (lstat(path, &status) < 0 ||
        (status.st_uid != 0 && status.st_uid != owner))
        return false;
    /* There, only an entry's owner can replace it. */
    if (S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX))
        return true;
    if (status.st_mode & S_IWOTH)
        return false;
    /* With an access list, the group's bits also stand for other users. */
    return !(status.st_mode & S_IWGRP) ||
           (is_private_group(status.st_gid, owner) &&
            getxattr(path, "system.posix_acl_access", NULL, 0) < 0);
}

const char *exposure_find(const char *path, uid_t owner, struct arena *arena)
{
    char *part = arena_strdup(arena, path);

    while (*part) {
        if (!is_guarded(part, owner))
            return part;
        *strrchr(part, '/') = '\0';
    }
    return NULL;
}
