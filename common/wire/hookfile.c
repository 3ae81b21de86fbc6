#include "common/wire/hookfile.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/wire/codec.h"

#define FOLDER "jobs"

enum {
    NAME_SIZE = 64,
    BOOT_SIZE = 37,
    MAX_BYTES = 32 << 10,
};

static char *name_of(const Pb__Hook *hook, char name[NAME_SIZE])
{
    const Pb__JobKey *job = hook->facts->job;

    snprintf(name, NAME_SIZE, "%016" PRIx64 "-%u-%u.%s",
             hash_text(HASH_START, job->id), job->uid, job->attempt,
             hook->epilog ? "epilog" : "prolog");
    return name;
}

static char *read_boot(char boot[BOOT_SIZE])
{
    int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, boot, BOOT_SIZE - 1);

    boot[length > 0 ? length : 0] = '\0';
    if (fd >= 0)
        close(fd);
    return boot;
}

static int open_of_root(int parent, const char *name, int flags)
{
    int dir = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags);
    struct stat status;

    if (dir < 0 || (fstat(dir, &status) == 0 && status.st_uid == 0 &&
                    !(status.st_mode & (S_IWGRP | S_IWOTH))))
        return dir;
    close(dir);
    errno = EPERM;
    return -1;
}

/* The spool itself is the agent's to create. */
static DIR *open_folder(const char *spool, bool create)
{
    int parent = open_of_root(AT_FDCWD, spool, 0);
    int dir = -1;

    if (parent < 0)
        return NULL;
    if (!create || mkdirat(parent, FOLDER, 0700) == 0 || errno == EEXIST)
        dir = open_of_root(parent, FOLDER, O_NOFOLLOW);
    close(parent);
    return dir < 0 ? NULL : xcheck(fdopendir(dir));
}

static bool has_room(DIR *folder)
{
    size_t count = 0;

    while (count < HOOKFILE_MAX_FILES && readdir(folder))
        count++;
    errno = EDQUOT;
    return count < HOOKFILE_MAX_FILES;
}

/* Readers see the whole file or none of it. */
static int put(int dir, const char *name, const uint8_t *bytes, size_t size)
{
    char partial[NAME_SIZE];
    int rc = -1;
    int error;
    int fd;

    snprintf(partial, sizeof(partial), ".%d", getpid());
    fd = openat(dir, partial,
                O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return -1;
    errno = ENOSPC;
    if (write(fd, bytes, size) == (ssize_t)size)
        rc = renameat(dir, partial, dir, name);
    error = errno;
    close(fd);
    if (rc < 0)
        unlinkat(dir, partial, 0);
    errno = error;
    return rc;
}

int hookfile_write(const char *spool, const Pb__Hook *hook, struct error *err)
{
    struct arena *arena = arena_create();
    Pb__Hook stamped = *hook;
    char boot[BOOT_SIZE];
    char name[NAME_SIZE];
    uint8_t *bytes;
    DIR *folder;
    size_t size;
    int rc = 0;

    stamped.boot = read_boot(boot);
    bytes = codec_encode(arena, &stamped.base, &size);
    folder = open_folder(spool, true);
    if (!folder || !has_room(folder) ||
        put(dirfd(folder), name_of(hook, name), bytes, size) < 0)
        rc = error_set(err, "keeping job %s in %s/" FOLDER ": %s",
                       hook->facts->job->id, spool,
                       errno == EPERM ? "others than root can write there"
                                      : strerror(errno));
    if (folder)
        closedir(folder);
    arena_destroy(arena);
    return rc;
}

void hookfile_remove(const char *spool, const Pb__Hook *hook)
{
    DIR *folder = open_folder(spool, false);
    char name[NAME_SIZE];

    if (!folder)
        return;
    unlinkat(dirfd(folder), name_of(hook, name), 0);
    closedir(folder);
}

static Pb__Hook *load(int dir, const char *name, struct arena *arena)
{
    int fd = openat(dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    uint8_t bytes[MAX_BYTES];
    ssize_t size = fd < 0 ? -1 : read(fd, bytes, sizeof(bytes));
    char boot[BOOT_SIZE];
    Pb__Hook *hook;

    if (fd >= 0)
        close(fd);
    if (size < 0)
        return NULL;
    hook = codec_decode(arena, &pb__hook__descriptor, bytes, size);
    if (hook && text_equal(hook->boot, read_boot(boot)))
        return hook;
    unlinkat(dir, name, 0);
    return NULL;
}

static int by_time(const void *left, const void *right)
{
    const Pb__Hook *a = *(Pb__Hook *const *)left;
    const Pb__Hook *b = *(Pb__Hook *const *)right;

    return a->wall_ms != b->wall_ms ? (a->wall_ms > b->wall_ms ? 1 : -1)
                                    : a->epilog - b->epilog;
}

Pb__Hook **hookfile_read_all(const char *spool, size_t *count,
                             struct arena *arena)
{
    DIR *folder = open_folder(spool, false);
    const struct dirent *entry;
    Pb__Hook **hooks = NULL;

    *count = 0;
    while (folder && (entry = readdir(folder))) {
        Pb__Hook *hook = entry->d_name[0] == '.'
                             ? NULL
                             : load(dirfd(folder), entry->d_name, arena);

        if (hook)
            ARENA_APPEND(arena, hooks, *count, hook);
    }
    if (folder)
        closedir(folder);
    if (hooks)
        qsort(hooks, *count, sizeof(*hooks), by_time);
    return hooks;
}
