#include "cli/doctor/places.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "cli/paths.h"

bool places_may_exist(const char *path)
{
    return access(path, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

/* Why nobody can write to the file system of path, or NULL. */
static const char *find_obstacle(const char *path)
{
    struct statvfs disk;

    if (statvfs(path, &disk) < 0)
        return NULL;
    if (disk.f_flag & ST_RDONLY)
        return "is read-only";
    if (disk.f_blocks > 0 &&
        disk.f_bavail * disk.f_frsize < PLACES_LEAST_FREE_BYTES)
        return "is full";
    return disk.f_files > 0 && disk.f_favail == 0 ? "has no inode left" : NULL;
}

/* setting is what moves the directory. */
static bool check_disk(struct arena *arena, enum check check, const char *path,
                       const char *setting)
{
    const char *obstacle = find_obstacle(path);

    if (obstacle)
        chart_fail(check,
                   arena_printf(arena, "Make room there, or move it with %s.",
                                setting),
                   "the file system of %s %s", path, obstacle);
    return !obstacle;
}

void places_examine_history(void *owner)
{
    const struct visit *visit = owner;
    struct arena *arena = visit->arena;
    const char *mend = "Set XDG_STATE_HOME to a directory that you can write.";
    struct error err;
    const char *runs = arena_take(arena, paths_runs(&err));
    char *nearest = arena_strdup(arena, runs);
    struct stat status;

    if (!runs) {
        chart_fail(CHECK_HISTORY, mend, "%s", err.text);
        return;
    }
    chart_await(CHECK_HISTORY, runs);
    while (stat(nearest, &status) < 0 && strlen(nearest) > 1)
        nearest = dirname(nearest);
    if (stat(nearest, &status) == 0 && !S_ISDIR(status.st_mode))
        chart_fail(CHECK_HISTORY, mend,
                   "runs cannot be kept: %s is not a directory", nearest);
    else if (access(nearest, W_OK | X_OK) < 0)
        chart_fail(CHECK_HISTORY, mend, "runs cannot be kept in %s: %s",
                   nearest, strerror(errno));
    else if (check_disk(arena, CHECK_HISTORY, nearest, "XDG_STATE_HOME"))
        chart_ok(CHECK_HISTORY, "kept in %s", runs);
}

static bool check_directory(struct arena *arena, enum check check,
                            const char *path, const struct stat *status,
                            const char *setting)
{
    if (!S_ISDIR(status->st_mode))
        chart_fail(check,
                   arena_printf(arena, "Remove it, or correct %s.", setting),
                   "%s is not a directory", path);
    else if (status->st_uid != 0 && (status->st_mode & S_IRWXU) != S_IRWXU)
        chart_fail(check, arena_printf(arena, "chmod u+rwx %s", path),
                   "its owner cannot write to %s", path);
    else if ((status->st_mode & (S_IWGRP | S_IWOTH)) &&
             !(status->st_mode & S_ISVTX))
        chart_fail(check, arena_printf(arena, "chmod go-w %s", path),
                   "others can write to %s", path);
    else
        return check_disk(arena, check, path, setting);
    return false;
}

void places_examine_spool(const struct visit *visit)
{
    const char *path = visit->services->agent.spool;
    struct stat status;

    chart_await(CHECK_SPOOL, path);
    if (stat(path, &status) < 0)
        chart_skip(CHECK_SPOOL, "%s: %s", path,
                   errno == ENOENT ? "the agent makes it as it starts"
                                   : strerror(errno));
    else if (check_directory(visit->arena, CHECK_SPOOL, path, &status,
                             "agent.spool"))
        chart_ok(CHECK_SPOOL, "%s", path);
}

/* Root leaves such files by restoring a backup, or by running the daemon. */
static bool check_owners(struct arena *arena, const char *path, uid_t owner)
{
    static const char *const endings[] = {"", "-wal", "-shm"};

    for (size_t i = 0; i < COUNT_OF(endings) && owner != 0; i++) {
        const char *file = arena_printf(arena, "%s%s", path, endings[i]);
        struct stat status;

        if (stat(file, &status) == 0 &&
            (status.st_uid != owner || !(status.st_mode & S_IWUSR))) {
            chart_fail(CHECK_DATABASE,
                       arena_printf(arena, "chown %u %s* && chmod u+w %s*",
                                    owner, path, path),
                       "the owner of its directory cannot write to %s", file);
            return false;
        }
    }
    return true;
}

bool places_examine_database(const struct visit *visit)
{
    const char *path = visit->services->daemon.database;
    const char *directory = dirname(arena_strdup(visit->arena, path));
    struct stat status;

    chart_await(CHECK_DATABASE, path);
    return stat(directory, &status) < 0 ||
           (check_directory(visit->arena, CHECK_DATABASE, directory, &status,
                            "daemon.database") &&
            check_owners(visit->arena, path, status.st_uid));
}
